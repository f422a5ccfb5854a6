// Slim's routes. The frame of the route's own object is there before its middleware runs.

#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/route_watch.h"
#include "agent/php/frameworks/signs.h"

namespace hotframe::php::slim {
namespace {

void offerPatternOf(LiveFrame route) {
  const Value pattern = route.self().property("pattern");
  if (pattern.exists() && awaitsRoute()) {
    offerPattern(pattern.text().empty() ? "/" : "", pattern.text());
  }
}

// Slim 3 resolves each middleware and the handler just before it calls them.
void onResolve(LiveFrame call) noexcept {
  constexpr int kRouteDepth = 10;
  if (call.caller().is(R"(Slim\CallableResolver)", "resolve")) {
    offerPatternOf(call.nearest(R"(Slim\Route)", kRouteDepth));
  }
}

// Slim 4 puts the middleware of the route's groups in order.
void onGroups(LiveFrame call) noexcept {
  if (call.caller().className() == R"(Slim\Routing\Route)") {
    offerPatternOf(call.caller());
  }
}

}  // namespace

void watchRoutes() noexcept {
  lookBefore<onResolve>("is_callable");
  lookBefore<onGroups>("array_reverse");
}

}  // namespace hotframe::php::slim
