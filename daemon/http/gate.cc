#include "daemon/http/gate.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/fleet/receiver.h"
#include "daemon/http/api.h"
#include "daemon/http/socket_users.h"
#include "daemon/net/address.h"
#include "daemon/net/target.h"
#include "daemon/text/escape.h"
#include "daemon/web/page.h"

namespace hotframe {
namespace {

Route deny(unsigned status, std::string_view why) {
  count(&Counters::httpDenied);
  auto response = errorResponse(status, why);
  if (status == 401) {
    response.headers.emplace_back("WWW-Authenticate", "Bearer realm=\"hotframe\"");
  }
  return answerWith(std::move(response));
}

// Another site can point its own name at our address, and its page would then read our answers.
bool isOurName(const Access& access, const std::string& name) {
  return name == "localhost" || isIpAddress(name) ||
         std::count(access.names.begin(), access.names.end(), name) > 0;
}

// Empty if the user is admitted. Looking up groups can hold up this port, but nothing else, and a
// port that other hosts reach never comes here.
std::string refusalOfUser(std::optional<uid_t> user, const std::string& querySocket) {
  if (!user) {
    return "cannot tell which user is asking, and without tokens only those who may use the query "
           "socket are admitted: set read_tokens_file or send_tokens_file in this daemon's config";
  }
  if (*user == 0 || *user == ::geteuid() || mayConnect(*user, querySocket)) {
    return {};
  }
  return fmt::format(
      "uid {} may not use this daemon's query socket, and so not its port: add the user to that "
      "socket's group, or set up tokens",
      *user);
}

Route admitOverNetwork(const Host& host, const Access& access, const std::string& querySocket,
                       const HttpRequest& request) {
  const auto path = request.target.substr(0, request.target.find('?'));
  if (path == kHealthPath) {
    return routeApi(host, request);
  }
  const bool sending = path == kBatchPath;
  const auto& tokens = sending ? access.sendTokens : access.readTokens;
  const char* kind = sending ? "sending" : "reading";
  const bool goesByUser =
      access.sendTokens.empty() && access.readTokens.empty() && !access.openWithoutTokens;
  if (tokens.empty() && !access.openWithoutTokens && !goesByUser) {
    return deny(403, fmt::format("this daemon has no {} tokens: set {}_tokens_file in its config",
                                 kind, sending ? "send" : "read"));
  }
  if (const auto name = parseHostPort(headerOf(request.headers, "Host")).host;
      (tokens.empty() || !access.names.empty()) && !isOurName(access, name)) {
    return deny(403, fmt::format("this daemon is not called {}: add that to its server_names",
                                 quote(name)));
  }
  if (const auto file = findPageFile(path);
      file && (request.method == "GET" || request.method == "HEAD")) {
    return answerWith({200, std::string(file->body), std::string(file->contentType)});
  }

  if (const auto refusal = goesByUser ? refusalOfUser(request.localUser, querySocket) : "";
      !refusal.empty()) {
    return deny(403, refusal);
  }
  const auto secret = presentedToken(request);
  const auto* token = findToken(tokens, secret);
  if (!tokens.empty() && token == nullptr) {
    return deny(401, secret.empty() ? fmt::format("this daemon needs a {} token", kind)
                                    : fmt::format("that is not a {} token of this daemon", kind));
  }
  return sending ? routeBatch(host.inbox, request, token != nullptr ? token->host : "",
                              std::bind_front(&TrafficMeter::add, &host.traffic))
                 : routeApi(host, request);
}

}  // namespace

void Gate::setAccess(Access access) {
  const std::lock_guard lock(mutex_);
  access_ = std::move(access);
}

Route Gate::route(const HttpRequest& request) const {
  const std::lock_guard lock(mutex_);
  auto route = admitOverNetwork(host_, access_, querySocket_, request);
  if (route.lane != Lane::kUpload) {
    route.handler = [inner = std::move(route.handler)](const HttpRequest& whole) {
      auto response = inner(whole);
      for (const auto& [name, value] : pageHeaders()) {
        response.headers.emplace_back(name, value);
      }
      return response;
    };
  }
  return route;
}

}  // namespace hotframe
