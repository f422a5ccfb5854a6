#include "daemon/cli/queries/web_site.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "daemon/cli/ask.h"
#include "daemon/formats/foreign_source.h"
#include "daemon/http/stored_api.h"
#include "daemon/net/address.h"
#include "daemon/net/token.h"
#include "daemon/query/code/source_file.h"
#include "daemon/query/views/answers.h"
#include "daemon/text/reader.h"
#include "daemon/web/file/page_file.h"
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

bool isEndpoint(const Target& target, std::string_view name) {
  return target.path == fmt::format("{}{}", kApiPrefix, name);
}

// The page asks for the range to learn whether the daemon lives, so that must not wait for queries.
Route relay(const Parameters& options, const HttpRequest& request, const Target& target) {
  return {isEndpoint(target, "range") ? Lane::kBrief : Lane::kQuery,
          [&options, text = request.target,
           isDownload = isEndpoint(target, "download")](const HttpRequest& whole) {
            const HttpRequest passed{.method = "GET", .target = text, .isAwaited = whole.isAwaited};
            return isDownload ? relayedDownload(options, passed)
                              : asSiteData(passToDaemon(options, passed));
          }};
}

}  // namespace

WebSite::WebSite(Parameters options) : options_(std::move(options)), token_(newSiteToken()) {
  LinesAnswer none;
  addSource(none, options_.get("source-root"));
  if (options_.has("input")) {
    file_ = std::make_unique<ServedFile>(options_);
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

  const auto target = decodeTarget(request.target);
  if (target.path == "/setup.json" && file_) {
    return {Lane::kQuery, [this](const HttpRequest&) { return describeFile(); }};
  }
  if (const auto file = findPageFile(target.path)) {
    return answerWith({200, std::string(file->body), std::string(file->contentType)});
  }
  if (!target.path.starts_with(kApiPrefix)) {
    throw NotFoundError("the page has no such file");
  }
  if (auto route = routePageFile(origin(/*withSourceText=*/false), request, target)) {
    return std::move(*route);
  }
  return routeApi(request, target, /*addsSource=*/true);
}

FileOrigin WebSite::origin(bool withSourceText) const {
  const auto api = [this, withSourceText](const HttpRequest& request) {
    return routeApi(request, decodeTarget(request.target), withSourceText);
  };
  return {api, fileName(), withSourceText};
}

std::string WebSite::fileName() const {
  return std::filesystem::path(options_.get("input").value_or("")).filename();
}

// The page asks this first at each load and refresh, so all its answers are about one recording.
HttpResponse WebSite::describeFile() const {
  file_->renew();
  PageSetup setup{{}, fileName()};
  try {
    const auto source = file_->current().source;
    if (const auto* foreign = dynamic_cast<const ForeignSource*>(source.get())) {
      setup.measure = foreign->measure();
      setup.measures = foreign->measures();
    }
  } catch (const std::runtime_error& error) {
    setup.note = error.what();
  }
  return {200, toJson(std::move(setup))};
}

Route WebSite::routeApi(const HttpRequest& request, const Target& target, bool addsSource) const {
  const auto file = file_ ? file_->current() : ServedFile::Version{};
  auto route =
      file.source ? routeStored({*file.source}, request) : relay(options_, request, target);
  route.handler = [this, file, target, addsSource,
                   handler = std::move(route.handler)](const HttpRequest& whole) {
    const PageReader reader(target.parameters);
    auto response = handler(whole);
    if (addsSource && response.status == 200 && isEndpoint(target, "lines")) {
      auto lines = fromJson<LinesAnswer>(response.body);
      addSource(lines, options_.get("source-root"), file.written);
      response.body = toJson(std::move(lines));
    }
    // A download goes on reading this version of the file.
    if (response.writeBody) {
      response.writeBody = [file, write = std::move(response.writeBody)](
                               HttpResponse& own, const BodySink& sink) { write(own, sink); };
    }
    return response;
  };
  return route;
}

}  // namespace hotframe
