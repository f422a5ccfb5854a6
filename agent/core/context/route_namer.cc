#include "agent/core/context/route_namer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "agent/core/context/settings.h"
#include "proto/cut_text.h"
#include "proto/framing.h"
#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

using route::takeUntil;

bool matches(std::string_view pattern, std::string_view path) {
  while (!pattern.empty()) {
    if (pattern == "*") {
      return true;
    }
    const std::string_view wanted = takeUntil(pattern, '/');
    const std::string_view segment = takeUntil(path, '/');
    const std::size_t open = wanted.find('{');
    const std::size_t close = wanted.rfind('}');
    if (open == wanted.npos || close == wanted.npos || close < open) {
      if (segment != wanted) {
        return false;
      }
      continue;
    }
    const std::string_view before = wanted.substr(0, open);
    const std::string_view after = wanted.substr(close + 1);
    if (segment.size() <= before.size() + after.size() || !segment.starts_with(before) ||
        !segment.ends_with(after)) {
      return false;
    }
  }
  return path.empty();
}

// A request through a proxy may name the scheme, the host and even a password.
std::string_view withoutAuthority(std::string_view path) {
  const std::size_t scheme = path.find("://");
  if (path.starts_with('/') || scheme == path.npos) {
    return path;
  }
  return path.substr(std::min(path.find('/', scheme + 3), path.size()));
}

}  // namespace

RouteNamer::RouteNamer(std::string_view patterns, std::string_view queryKeys) {
  for (const std::string_view pattern : splitList(patterns)) {
    patterns_.emplace_back(pattern);
  }
  for (const std::string_view key : splitList(queryKeys)) {
    queryKeys_.emplace_back(key);
  }
}

Route RouteNamer::name(std::string_view uri) const {
  std::string_view query = takeUntil(uri, '#');
  std::string_view path = withoutAuthority(takeUntil(query, '?'));
  path = path.empty() ? "/" : path;

  std::string route;
  const auto pattern =
      std::ranges::find_if(patterns_, [&](const std::string& p) { return matches(p, path); });
  if (pattern != patterns_.end()) {
    route = *pattern;
  } else {
    route::appendPath(path, wire::kMaxValueBytes, route);
  }
  appendQuery(query, route);
  route.resize(cutText(route, wire::kMaxValueBytes).size());
  return {std::move(route),
          pattern != patterns_.end() ? route::Source::kPattern : route::Source::kPath};
}

void RouteNamer::appendQuery(std::string_view query, std::string& route) const {
  char separator = '?';
  for (const std::string& key : queryKeys_) {
    std::optional<std::string_view> last;  // which is the one that PHP keeps
    for (std::string_view rest = query; !rest.empty();) {
      std::string_view pair = takeUntil(rest, '&');
      if (takeUntil(pair, '=') == key) {
        last = pair;
      }
    }
    if (last) {
      route += std::exchange(separator, '&');
      route += key;
      route += '=';
      route::Segment(*last).appendShape(route);
    }
  }
}

}  // namespace hotframe::agent
