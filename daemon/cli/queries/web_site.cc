#include "daemon/cli/queries/web_site.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "daemon/cli/ask.h"
#include "daemon/http/stored_api.h"
#include "daemon/net/address.h"
#include "daemon/net/token.h"
#include "daemon/query/code/source_file.h"
#include "daemon/query/views/answers.h"
#include "daemon/web/page.h"

namespace hotframe {
namespace {

std::string newSiteToken() {
  std::array<std::uint64_t, 2> bits{};
  if (::getentropy(bits.data(), sizeof bits) != 0) {
    throwErrno("cannot make a token");
  }
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

// What a daemon sends is only ever data to the browser, even if the daemon is not to be trusted:
// a script or a page from it would run where source files can be asked for.
HttpResponse asSiteData(HttpResponse response) {
  const auto disposition = headerOf(response.headers, "Content-Disposition");
  HttpHeaders kept;
  for (const auto* name : {"Content-Disposition", kPartialHeader, kNoteHeader}) {
    if (auto value = headerOf(response.headers, name); !value.empty()) {
      kept.emplace_back(name, std::move(value));
    }
  }
  // The user gave the token to this command, so the page must not ask for one.
  return {response.status == 401 ? 502 : response.status, std::move(response.body),
          disposition.empty() ? "application/json" : "application/octet-stream", std::move(kept)};
}

// Passes the body on as it comes.
HttpResponse relayedDownload(const Parameters& options, const HttpRequest& request) {
  return {.writeBody = [&options, request](HttpResponse& own, const BodySink& sink) {
    bool hasHead = false;
    const auto takeHead = [&](const HttpResponse& theirs) {
      if (!std::exchange(hasHead, true)) {
        auto data = asSiteData(theirs);
        data.headers.insert(data.headers.end(), own.headers.begin(), own.headers.end());
        own = std::move(data);
      }
    };
    const auto end =
        passToDaemon(options, request, [&](const HttpResponse& head, std::string_view bytes) {
          takeHead(head);
          sink(bytes);
        });
    takeHead(end);
    if (headerOf(end.trailers, kPartialHeader) == "true") {
      own.trailers.emplace_back(kPartialHeader, "true");
    }
  }};
}

}  // namespace

WebSite::WebSite(Parameters options) : options_(std::move(options)), token_(newSiteToken()) {
  LinesAnswer none;
  addSource(none, options_.get("source-root"));
  if (options_.has("input")) {
    file_ = openInput(options_);
  } else {
    askDaemon("GET", "status", parametersOf(serverOptions(), options_));
  }
}

Route WebSite::route(const HttpRequest& request) const {
  Route route;
  try {
    route = routeAdmitted(request);
  } catch (const std::exception&) {
    route = answerWith(responseToException());
  }
  route.handler = [handler = std::move(route.handler)](const HttpRequest& whole) {
    HttpResponse response;
    try {
      response = handler(whole);
    } catch (const std::exception&) {
      response = responseToException();
    }
    response.headers.insert(response.headers.end(), pageHeaders().begin(), pageHeaders().end());
    return response;
  };
  return route;
}

Route WebSite::routeAdmitted(HttpRequest request) const {
  // Any other name may be a web site's that was made to resolve to this machine.
  const auto host = headerOf(request.headers, "Host");
  if (host.empty() || !isLoopback(parseHostPort(host).host)) {
    throw PermissionError("hotframe web answers only as 127.0.0.1 or localhost");
  }
  const auto end = std::min(request.target.find('/', 1), request.target.size());
  const std::vector<Token> tokens{{token_}};
  if (end == 0 ||
      findToken(tokens, std::string_view(request.target).substr(1, end - 1)) == nullptr) {
    throw PermissionError("open the address that hotframe web printed: it is new at each start");
  }
  if (request.method != "GET") {
    return answerWith(errorResponse(405, "hotframe web only reads: it takes GET"));
  }
  request.target.erase(0, end);
  if (request.target.empty()) {
    return answerWith({302, "", "text/plain", {{"Location", token_ + "/"}}});
  }

  const auto path = decodeTarget(request.target).path;
  if (path == "/setup.json" && file_) {
    const auto name = std::filesystem::path(options_.get("input").value_or("")).filename();
    return answerWith({200, toJson(PageSetup{{}, name})});
  }
  if (const auto file = findPageFile(path)) {
    return answerWith({200, std::string(file->body), std::string(file->contentType)});
  }
  if (!path.starts_with(kApiPrefix)) {
    throw NotFoundError("the page has no such file");
  }
  auto route = routeApi(request);
  if (path == fmt::format("{}lines", kApiPrefix)) {
    route.handler = [this, handler = std::move(route.handler)](const HttpRequest& whole) {
      auto response = handler(whole);
      if (response.status == 200) {
        auto lines = fromJson<LinesAnswer>(response.body);
        addSource(lines, options_.get("source-root"));
        response.body = toJson(std::move(lines));
      }
      return response;
    };
  }
  return route;
}

Route WebSite::routeApi(const HttpRequest& request) const {
  if (file_) {
    return routeStored({*file_}, request);
  }
  return {Lane::kQuery, [this, target = request.target](const HttpRequest& whole) {
            const HttpRequest passed{
                .method = "GET", .target = target, .isAwaited = whole.isAwaited};
            return decodeTarget(target).path == fmt::format("{}download", kApiPrefix)
                       ? relayedDownload(options_, passed)
                       : asSiteData(passToDaemon(options_, passed));
          }};
}

}  // namespace hotframe
