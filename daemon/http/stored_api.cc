#include "daemon/http/stored_api.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/query/catalog.h"
#include "daemon/query/exports/export.h"
#include "daemon/query/selection.h"
#include "daemon/store/outdated.h"
#include "daemon/text/escape.h"
#include "daemon/text/reader.h"
#include "daemon/text/timestamp.h"
#include "daemon/web/file/page_file.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

Parameters withLastHour(Parameters parameters) {
  if (!parameters.has("since") && !parameters.has("at")) {
    const auto end = std::min(parseSelector(parameters).until, currentSecond());
    parameters.add("since", std::to_string(startOfHourBefore(end).time_since_epoch().count()));
  }
  return parameters;
}

// Takes the file's bytes.
HttpResponse responseWithFile(Download& file) {
  return {200,
          std::move(file.bytes),
          file.contentType,
          {{"Content-Disposition", fmt::format("attachment; filename=\"{}\"", file.fileName)},
           {kPartialHeader, file.partial ? "true" : "false"},
           {kNoteHeader, percentEncode(cutText(file.note, 2000))}}};
}

}  // namespace

Second startOfHourBefore(Second end) {
  return std::max(Second(end - std::chrono::hours(1)), Second{});
}

Route routeStored(const StoredApi& api, const HttpRequest& request) {
  const auto target = decodeTarget(request.target);
  const auto isNamed = [&](std::string_view name) {
    return target.path == fmt::format("{}{}", kApiPrefix, name);
  };
  const auto& queries = storedQueries();
  const auto query = std::find_if(queries.begin(), queries.end(),
                                  [&](const StoredQuery& each) { return isNamed(each.name); });
  const auto* json = query == queries.end() ? nullptr : &*query;
  if (json == nullptr && !isNamed("download")) {
    throw NotFoundError(fmt::format("hotframe " HOTFRAME_VERSION " has no endpoint {}: try {}top",
                                    quote(target.path), kApiPrefix));
  }
  if (auto refusal =
          checkCall(request, target, "GET", json ? json->parameters : exportParameters())) {
    return answerWith(std::move(*refusal));
  }
  return {Lane::kQuery, [api, json, parameters = target.parameters](const HttpRequest& whole) {
            const PageReader reader(parameters);
            const auto question = api.flush ? withLastHour(parameters) : parameters;
            if (api.flush) {
              api.flush();
            }
            const auto answer = [&] {
              return json ? HttpResponse{200, json->answer({api.source, question, whole.isAwaited},
                                                           question)}
                          : downloadResponse(api.source, question, whole);
            };
            return untilUpToDate(answer, [] { return true; });
          }};
}

std::optional<Route> routePageFile(const FileOrigin& origin, const HttpRequest& request,
                                   const Target& target) {
  if (target.path != fmt::format("{}download", kApiPrefix) || !asksForPageFile(target.parameters)) {
    return std::nullopt;
  }
  if (auto refusal =
          checkCall(request, target, "GET", selectorAnd({"measure", "own", "format", "request"}))) {
    return answerWith(std::move(*refusal));
  }
  return Route{Lane::kQuery, [origin, parameters = target.parameters](const HttpRequest& whole) {
                 auto file = makePageFile(origin, parameters, whole.isAwaited);
                 return responseWithFile(file);
               }};
}

std::optional<HttpResponse> checkCall(const HttpRequest& request, const Target& target,
                                      std::string_view method,
                                      const std::vector<std::string_view>& names) {
  if (request.method != method) {
    auto refusal = errorResponse(405, fmt::format("{} takes {}", target.path, method));
    refusal.headers.emplace_back("Allow", method);
    return refusal;
  }
  // A filter that was skipped would give a wrong answer that looks right.
  for (const auto& entry : target.parameters.entries()) {
    if (entry.first != kForPage && std::count(names.begin(), names.end(), entry.first) == 0) {
      throw UsageError(fmt::format("{} has no parameter {}: it takes [{}]", target.path,
                                   quote(entry.first), fmt::join(names, ", ")));
    }
  }
  return std::nullopt;
}

HttpResponse downloadResponse(const Source& source, const Parameters& parameters,
                              const HttpRequest& request) {
  const auto asked = std::make_shared<const AskedSource>(source, parameters, request.isAwaited);
  auto file = streamedDownload(*asked, parameters);
  asked->qualify(file);
  auto response = responseWithFile(file);
  if (file.write) {
    response.writeBody = [asked, write = std::move(file.write)](HttpResponse& own,
                                                                const BodySink& sink) {
      if (write(sink)) {
        own.trailers.emplace_back(kPartialHeader, "true");
      }
    };
  }
  return response;
}

}  // namespace hotframe
