#include "agent/core/calls/url_shape.h"

#include <algorithm>

#include "agent/core/calls/server_name.h"
#include "proto/cut_text.h"
#include "proto/framing.h"
#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

// A custom method can be a whole command of another protocol, with its arguments.
std::string verbOf(std::string_view word) {
  constexpr std::size_t kLongest = 16;
  std::string verb;
  for (const char c : word.substr(0, kLongest + 1)) {
    if (!route::isLower(route::toLower(c)) || verb.size() == kLongest) {
      return "?";
    }
    verb += static_cast<char>(route::toLower(c) - 'a' + 'A');
  }
  return verb.empty() ? "?" : verb;
}

}  // namespace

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

UrlShape::UrlShape(std::string_view method, std::string_view url) {
  url = withoutQuery(url);
  std::string_view scheme = "http";
  if (const std::size_t end = url.find("://"); end != url.npos && end < url.find('/')) {
    scheme = url.substr(0, end);
    url.remove_prefix(end + 3);
  }
  const std::string_view authority = route::takeUntil(url, '/');
  server = serverName(authority);
  if (!route::isListed(scheme, "http https")) {
    request = verbOf(scheme);
    return;
  }
  request = verbOf(method);
  // Otherwise the path may be the end of a password.
  if (!server.empty()) {
    request += " /";
    route::appendPath(url, wire::kMaxValueBytes, request);
    request.resize(cutText(request, wire::kMaxValueBytes).size());
  }
}

}  // namespace hotframe::agent
