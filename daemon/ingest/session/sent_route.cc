#include "daemon/ingest/session/sent_route.h"

#include "daemon/ingest/session/wire_checks.h"
#include "proto/framing.h"
#include "proto/route_shape.h"

namespace hotframe {
namespace {

// An early agent makes {number} of these, so it did not take such a route from a path.
bool hasBareNumber(std::string_view path) {
  while (!path.empty()) {
    const auto run =
        path.substr(0, std::ranges::find_if_not(path, route::isAlphanumeric) - path.begin());
    if (!run.empty() && std::ranges::all_of(run, route::isDigit)) {
      return true;
    }
    const std::size_t length = path.front() == '%' ? 3 : std::max<std::size_t>(run.size(), 1);
    path.remove_prefix(std::min(length, path.size()));
  }
  return false;
}

bool looksLikeAPattern(std::string_view path) {
  for (auto open = path.find('{'); open != path.npos; open = path.find('{', open + 1)) {
    const auto name = path.substr(open + 1, path.find('}', open) - open - 1);
    if (!name.empty() && !route::isListed(name, "number uuid hash") &&
        std::ranges::all_of(name, [](char c) { return route::isAlphanumeric(c) || c == '_'; })) {
      return true;
    }
  }
  return path.ends_with("/*");
}

SentRoute fromEarlyAgent(std::string_view sent) {
  std::string_view query = sent;
  const std::string_view path = route::takeUntil(query, '?');
  // Where a path was cut, anything may be left of its last word.
  const bool isCut = sent.size() == wire::kMaxValueBytes;
  if (!path.starts_with('/') || (!isCut && hasBareNumber(path))) {
    return {std::string(sent), route::Source::kProgram};
  }
  SentRoute shaped{
      "", !isCut && looksLikeAPattern(path) ? route::Source::kPattern : route::Source::kPath};
  if (shaped.source == route::Source::kPattern) {
    shaped.name = path;
  } else {
    route::appendPath(path, wire::kMaxValueBytes, shaped.name);
  }
  for (char separator = '?'; !query.empty(); separator = '&') {
    const auto pair = route::takeUntil(query, '&');
    const std::size_t valueStart = pair.find('=') + 1;
    shaped.name.append(1, separator).append(pair.substr(0, valueStart));
    route::Segment(pair.substr(valueStart)).appendShape(shaped.name);
  }
  return shaped;
}

}  // namespace

SentRoute routeOf(const wire::Context& context) {
  const std::string& name = checkedValue(context.route());
  if (context.route_source() == wire::ROUTE_SOURCE_UNSTATED) {
    return fromEarlyAgent(name);
  }
  return {name, wire::RouteSource_IsValid(context.route_source())
                    ? static_cast<route::Source>(context.route_source())
                    : route::Source::kProgram};
}

}  // namespace hotframe
