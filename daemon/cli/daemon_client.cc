#include "daemon/cli/daemon_client.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/cli/waiting_line.h"
#include "daemon/http/stored_api.h"
#include "daemon/net/address.h"
#include "daemon/net/token.h"
#include "daemon/query/answer.h"
#include "daemon/query/catalog.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/reader.h"

namespace hotframe {
namespace {

std::string optionOrVariable(const Parameters& parameters, const char* option, const char* name) {
  const char* variable = std::getenv(name);
  return parameters.get(option).value_or(variable != nullptr ? variable : "");
}

ClientOptions clientOptions(const Parameters& parameters) {
  ClientOptions options{serverOf(parameters)};
  if (!isUrl(options.server)) {
    return options;
  }
  const auto url = parseUrl(options.server);
  const auto tokenFile = optionOrVariable(parameters, "token-file", "HOTFRAME_TOKEN_FILE");
  if (!tokenFile.empty() && !url.tls && !isLoopback(url.server.host) &&
      !parameters.has("allow-plain-http")) {
    throw UsageError(
        fmt::format("{} would carry the token unencrypted: use https://, or add --allow-plain-http",
                    options.server));
  }
  options.headers = authorizationFrom(tokenFile);
  options.caFile = optionOrVariable(parameters, "ca-file", "HOTFRAME_CA_FILE");
  return options;
}

std::string explainSilence(const std::string& server, const std::system_error& error) {
  if (isUrl(server)) {
    return fmt::format("{}: check the address, and whether it is http:// or https://",
                       error.what());
  }
  if (error.code() == std::errc::permission_denied) {
    return fmt::format(
        "no permission to ask the daemon at {}: join that socket's group, or use sudo", server);
  }
  if (error.code() != std::errc::no_such_file_or_directory &&
      error.code() != std::errc::connection_refused) {
    return fmt::format(
        "no answer from {} ({}): check that it is the query socket of a running hotframed", server,
        error.code().message());
  }
  if (server.find(':') != std::string::npos && server.find('/') == std::string::npos) {
    return fmt::format("no daemon at {0}: for a host, write https://{0} or http://{0}", server);
  }
  if (utcOffsetOfPage()) {
    return fmt::format("no daemon at {}: start hotframed", server);
  }
  return fmt::format("no daemon at {}: start hotframed, name another with --server, or {}", server,
                     ::access(kDefaultRecording, R_OK) == 0
                         ? fmt::format("read the recording here with \"-i {}\"", kDefaultRecording)
                         : "profile one command with \"hotframe record\"");
}

// "14:30" means the asker's half past two, whatever the daemon's time zone.
Parameters forDaemon(Parameters parameters) {
  const auto selector = parseSelector(parameters);
  for (const auto& [name, time] : {std::pair("since", selector.since), {"until", selector.until}}) {
    if (parameters.has(name)) {
      parameters.remove(name);
      parameters.add(name, std::to_string(time.time_since_epoch().count()));
    }
  }
  for (const auto* ours :
       {"server", "token-file", "ca-file", "allow-plain-http", "json", "output", "all"}) {
    parameters.remove(ours);
  }
  return parameters;
}

const char* adviceFor(std::string_view endpoint, const Parameters& parameters) {
  const auto& queries = storedQueries();
  const auto query = std::ranges::find(queries, endpoint, &StoredQuery::name);
  const bool mayEstimate =
      query != queries.end() && std::ranges::count(query->parameters, "estimate") > 0;
  return mayEstimate && !parameters.has("estimate") ? ": --estimate may answer sooner" : "";
}

HttpResponse callDaemon(const char* method, const char* endpoint, const Parameters& parameters,
                        const BodyReceiver& receiver = nullptr) {
  WaitingLine waiting(adviceFor(endpoint, parameters));
  const BodyReceiver ending = [&](const HttpResponse& head, std::string_view bytes) {
    waiting.end();
    receiver(head, bytes);
  };
  auto response = passToDaemon(
      parameters,
      {.method = method,
       .target = encodeTarget({std::string(kApiPrefix) + endpoint, forDaemon(parameters)}),
       .isAwaited =
           [&] {
             waiting.update();
             return true;
           }},
      receiver ? ending : nullptr);
  if (response.status == 200) {
    return response;
  }
  const auto error = response.contentType.starts_with("application/json")
                         ? fromJson<ErrorAnswer>(response.body).error
                         : "";
  if (error.empty()) {
    throw std::runtime_error(fmt::format("{} answered with HTTP status {}: is it a hotframed?",
                                         serverOf(parameters), response.status));
  }
  if (response.status == 400) {
    throw UsageError(error);
  }
  throw std::runtime_error(
      response.status == 401 ? error + ": name a reading token with --token-file" : error);
}

}  // namespace

Options serverOptions() {
  return {{"--server", "PATH",
           "The daemon's query socket or URL (default: HOTFRAME_SERVER, or the local daemon)"},
          {"--token-file", "FILE",
           "A file with the reading token for that URL (default: HOTFRAME_TOKEN_FILE)"},
          {"--ca-file", "FILE",
           "The CA certificates to trust (default: HOTFRAME_CA_FILE, or the system's)"},
          {"--allow-plain-http", "", "Allow sending the token to another machine without TLS"}};
}

Options daemonOptions() {
  return serverOptions() + Options{{"--json", "", "Print the answer as JSON"}};
}

std::string serverOf(const Parameters& parameters) {
  const auto server = optionOrVariable(parameters, "server", "HOTFRAME_SERVER");
  return server.empty() && !parameters.has("server") ? kDefaultQuerySocket : server;
}

std::string askDaemon(const char* method, const char* endpoint, const Parameters& parameters) {
  return callDaemon(method, endpoint, parameters).body;
}

Answer downloadFromDaemon(const Parameters& parameters, const BodySink& sink) {
  const auto response =
      callDaemon("GET", "download", parameters,
                 [&](const HttpResponse&, std::string_view bytes) { sink(bytes); });
  return {headerOf(response.headers, kPartialHeader) == "true" ||
              headerOf(response.trailers, kPartialHeader) == "true",
          percentDecode(headerOf(response.headers, kNoteHeader))};
}

HttpResponse passToDaemon(const Parameters& parameters, const HttpRequest& request,
                          const BodyReceiver& receiver) {
  const auto options = clientOptions(parameters);
  HttpClient client(options);
  bool isReceiving = false;
  const BodyReceiver noting = [&](const HttpResponse& head, std::string_view bytes) {
    isReceiving = true;
    receiver(head, bytes);
  };
  try {
    return client.send(request, kNoTimeout, receiver ? noting : nullptr);
  } catch (const std::system_error& error) {
    if (isReceiving) {
      throw;  // the receiver's own, such as a full disk
    }
    throw std::runtime_error(explainSilence(options.server, error));
  }
}

}  // namespace hotframe
