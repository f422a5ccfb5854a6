// Adds up requests with their time, calls and memory, by route or by any other key.
#pragma once

#include "daemon/profile/profile.h"
#include "daemon/query/answers.h"

namespace hotframe {

// A service, a route and a method.
using RouteKey = std::array<std::string, 3>;

RouteKey routeKeyOf(const Context& context);

struct RouteSum {
  RouteRow row;  // without its names. It may have no requests.
  StateSeconds sampled;
};

// The profile has all measures, by context. Percentiles need its histograms.
std::map<RouteKey, RouteSum> sumRoutes(const Profile& profile,
                                       RouteKey (*keyOf)(const Context&) = routeKeyOf);

}  // namespace hotframe
