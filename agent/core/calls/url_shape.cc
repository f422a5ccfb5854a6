#include "agent/core/calls/url_shape.h"

#include <algorithm>

#include "agent/core/calls/server_name.h"
#include "proto/cut_text.h"
#include "proto/framing.h"
#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

std::string_view withoutQuery(std::string_view url) noexcept {
  constexpr std::size_t kMaxUrlBytes = 2048;
  const std::string_view start = url.substr(0, kMaxUrlBytes);
  const std::size_t end = std::min(start.find('?'), start.find('#'));
  // A part of a token may look like a word, and a part of a password like a host.
  if (end == start.npos) {
    return start.size() < url.size() ? start.substr(0, start.rfind('/') + 1) : url;
  }
  const std::size_t scheme = start.substr(0, end).find("://");
  const std::size_t path = start.find('/', scheme == start.npos ? 0 : scheme + 3);
  return start.substr(0, path).find('@', end) == start.npos ? start.substr(0, end) : "";
}

// A custom method can be a whole command of another protocol, with its arguments.
std::string verbOf(std::string_view word) {
  std::string verb = inCapitals(word);
  return verb.empty() ? "?" : verb;
}

}  // namespace

std::string inCapitals(std::string_view word, std::string_view symbols) {
  constexpr std::size_t kLongest = 24;
  const auto fits = [&](char c) { return route::isLetter(c) || symbols.find(c) != symbols.npos; };
  std::string capitals;
  if (word.size() <= kLongest && std::ranges::all_of(word, fits)) {
    std::ranges::transform(word, std::back_inserter(capitals), route::toUpper);
  }
  return capitals;
}

UrlShape::UrlShape(std::string_view url, PathWords* words) {
  url = withoutQuery(url);
  std::string_view scheme = route::isListed(url.substr(0, 5), "file:") ? "file" : "http";
  if (const std::size_t end = url.find("://"); end != url.npos && end < url.find('/')) {
    scheme = url.substr(0, end);
    url.remove_prefix(end + 3);
  }
  server = serverName(route::takeUntil(url, '/'));
  if (!route::isListed(scheme, "http https")) {
    otherScheme = verbOf(scheme);
  } else if (!server.empty()) {  // otherwise the path may be the end of a password
    path = "/";
    route::appendPath(url, wire::kMaxValueBytes, path);
    path = words != nullptr ? words->withoutValues(path) : path;
  }
}

std::string UrlShape::request(std::string_view method) const {
  const std::string whole = otherScheme.empty()
                                ? verbOf(method).append(path.empty() ? "" : " ").append(path)
                                : otherScheme;
  return std::string(cutText(whole, wire::kMaxValueBytes));
}

}  // namespace hotframe::agent
