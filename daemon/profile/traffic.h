// What each route has done, as the few sums that a monitoring system wants.
#pragma once

#include <functional>

#include "daemon/profile/calls.h"

namespace hotframe {

struct RouteTraffic {
  struct Calls {
    double count = 0;
    double failures = 0;
    double seconds = 0;
  };

  static constexpr std::array kLatencyBounds{0.005, 0.01, 0.025, 0.05, 0.1,  0.25,
                                             0.5,   1.0,  2.5,   5.0,  10.0, 30.0};

  double requests = 0;
  double failures = 0;
  double wallSeconds = 0;
  std::array<double, kLatencyBounds.size()> requestsWithin{};
  std::array<double, kStateNames.size()> sampledSeconds{};
  double lostSeconds = 0;
  std::array<Calls, kCallKinds.size()> calls{};

  void add(const RouteTraffic& more);
};

// By service and route.
using Traffic = std::map<std::pair<std::string, std::string>, RouteTraffic>;
using TrafficSink = std::function<void(const Traffic&)>;

Traffic trafficOf(const Profile& profile);

}  // namespace hotframe
