// The route in an agent's message. Early agents let secrets through and do not say who chose a
// route, so for them the daemon does what later agents do.
#pragma once

#include <string>

#include "proto/route_source.h"

namespace hotframe {

namespace wire {
class Context;
}

struct SentRoute {
  std::string name;
  route::Source source;
};

SentRoute routeOf(const wire::Context& context);

}  // namespace hotframe
