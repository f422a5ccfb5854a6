#include "daemon/http/api.h"

#include <fmt/format.h>

#include "daemon/http/metrics.h"
#include "daemon/http/status.h"
#include "daemon/http/stored_api.h"
#include "daemon/http/watching.h"
#include "daemon/query/exports/export.h"
#include "daemon/query/host/jit.h"
#include "daemon/text/escape.h"
#include "daemon/text/reader.h"
#include "daemon/text/timestamp.h"
#include "daemon/web/file/page_file.h"

namespace hotframe {
namespace {

constexpr const char* kPlainText = "text/plain; charset=utf-8";

struct Endpoint {
  std::string_view method;
  std::string_view name;
  Lane lane;
  std::vector<std::string_view> parameters;
  std::string (*answer)(const Host&, const Parameters&);
  const char* contentType = "application/json";
};

template <auto kQuery>
std::string fromHost(const Host& host, const Parameters& parameters) {
  return toJson(kQuery(host, parameters));
}

std::string fromSymbols(const Host& host, const Parameters& parameters) {
  return toJson(processCode(host.ingest.symbols(), parameters));
}

const std::vector<Endpoint> kEndpoints{
    {"GET", "status", Lane::kBrief, {}, fromHost<hostStatus>},
    {"GET", "hosts", Lane::kBrief, {}, fromHost<listHosts>},
    {"GET", "range", Lane::kBrief, {"since", "until"}, fromHost<settledRange>},
    {"GET", "ps", Lane::kQuery, {"service", "stacks"}, fromHost<listProcesses>},
    {"GET", "dump", Lane::kQuery, {"pid", "memory"}, fromHost<dumpProcess>},
    {"GET", "jit", Lane::kQuery, {"pid", "address", "from"}, fromSymbols},
    {"POST", "pause", Lane::kBrief, {"service", "for"}, fromHost<pauseSampling>},
    {"POST", "resume", Lane::kBrief, {"service"}, fromHost<resumeSampling>},
    {"POST",
     "watch",
     Lane::kBrief,
     {"service", "route", "id", "count", "for"},
     fromHost<beginWatch>},
    {"POST", "unwatch", Lane::kQuery, {"watch"}, fromHost<endWatch>},
    {"GET", "watch-progress", Lane::kQuery, {"watch"}, fromHost<watchProgress>},
    {"GET", "watch-requests", Lane::kQuery, {"watch"}, fromHost<watchedRequests>},
    {"GET",
     "watch-recording",
     Lane::kQuery,
     {"watch"},
     watchedRecording,
     "application/octet-stream"},
};

void checkMayCommand(const HttpRequest& request, std::string_view command) {
  if (request.peer && (request.peer->uid == 0 || request.peer->uid == ::geteuid())) {
    return;
  }
  count(&Counters::httpDenied);
  throw PermissionError(
      request.peer
          ? fmt::format("only root and the daemon's own user (uid {}) may {}", ::geteuid(), command)
          : fmt::format("{} is not allowed over the network: run it on that host", command));
}

HttpResponse healthOf(const Host& host) {
  const auto problem = host.health.problem();
  return {problem.empty() ? 200U : 503U, (problem.empty() ? "ok" : printable(problem)) + '\n',
          kPlainText};
}

// Go's pprof shows the body of a failure only in this form.
HttpResponse scrapeFailure(const std::exception& error) {
  return {responseToException().status,
          printable(error.what()) + '\n',
          kPlainText,
          {{"X-Go-Pprof", "1"}}};
}

Route routeScrape(const Host& host, const Parameters& parameters) {
  try {
    const auto scrape = planScrape(parameters, currentSecond(), arrivalLag(host));
    const auto answer = [&host, scrape](const HttpRequest& request) {
      try {
        host.ingest.flush();
        return downloadResponse(host.answers, scrape.question, request);
      } catch (const std::exception& error) {
        return scrapeFailure(error);
      }
    };
    return {.lane = Lane::kQuery, .handler = answer, .delay = scrape.wait};
  } catch (const UsageError& error) {
    return answerWith(scrapeFailure(error));
  }
}

}  // namespace

Route routeApi(const Host& host, const HttpRequest& request) {
  const auto target = decodeTarget(request.target);
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (reads && target.path == kHealthPath) {
    return answerWith(healthOf(host));
  }
  if (reads && target.path == "/metrics") {
    return {Lane::kBrief, [&host](const HttpRequest&) {
              return HttpResponse{200,
                                  toMetrics(currentStatus(host)) + toMetrics(host.traffic.read()),
                                  kMetricsType};
            }};
  }
  if (request.method == "GET" && target.path == "/debug/pprof/profile") {
    return routeScrape(host, target.parameters);
  }
  for (const auto& endpoint : kEndpoints) {
    if (target.path != fmt::format("{}{}", kApiPrefix, endpoint.name)) {
      continue;
    }
    if (auto refusal = checkCall(request, target, endpoint.method, endpoint.parameters)) {
      return answerWith(std::move(*refusal));
    }
    if (endpoint.method == "POST") {
      checkMayCommand(request, endpoint.name);
    }
    return {
        endpoint.lane, [&host, &endpoint, target](const HttpRequest&) {
          const PageReader reader(target.parameters);
          return HttpResponse{200, endpoint.answer(host, target.parameters), endpoint.contentType};
        }};
  }
  const auto api = [&host](const HttpRequest& question) { return routeApi(host, question); };
  if (auto route = routePageFile({api}, request, target)) {
    return std::move(*route);
  }
  return routeStored({host.answers, [&host] { host.ingest.flush(); }}, request);
}

}  // namespace hotframe
