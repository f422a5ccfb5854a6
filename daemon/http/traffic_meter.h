// Counts what the routes have done since the daemon started, for /metrics. Clients can make up
// routes, so only those with the most time have series of their own. Any thread may call it.
#pragma once

#include <mutex>

#include "daemon/ingest/contexts/places.h"
#include "daemon/profile/traffic.h"

namespace hotframe {

class TrafficMeter {
 public:
  static constexpr std::size_t kMaxRoutes = 200;
  // Those that have a series for the rest of their routes.
  static constexpr std::size_t kMaxServices = 50;

  void add(const Traffic& traffic);
  // Its names are printable.
  Traffic read() const;

 private:
  struct Series {
    std::string service;
    std::string route;
    RouteTraffic traffic;
  };

  RouteTraffic& placeOf(const std::string& service, const std::string& route, double weight,
                        Second now);

  mutable std::mutex mutex_;
  Places<kMaxRoutes, Series> routes_;
  Places<kMaxServices, Series> otherRoutes_;
  std::optional<RouteTraffic> otherServices_;
  Second aged_;
};

}  // namespace hotframe
