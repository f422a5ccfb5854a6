#include "daemon/http/traffic_meter.h"

#include <numeric>

#include "daemon/profile/overflow.h"
#include "daemon/text/escape.h"
#include "daemon/text/timestamp.h"
#include "proto/cut_text.h"
#include "proto/framing.h"

namespace hotframe {

RouteTraffic& TrafficMeter::placeOf(const std::string& service, const std::string& route,
                                    double weight, Second now) {
  const bool isOther = route == kOverflow || service == kOverflow;
  if (Series* own = isOther ? nullptr : routes_.use(service + '\n' + route, weight, now)) {
    own->service = service;
    own->route = route;
    return own->traffic;
  }
  if (Series* rest = service == kOverflow ? nullptr : otherRoutes_.use(service, weight, now)) {
    rest->service = service;
    rest->route = kOverflow;
    return rest->traffic;
  }
  return otherServices_ ? *otherServices_ : otherServices_.emplace();
}

void TrafficMeter::add(const Traffic& traffic) {
  const auto labelOf = [](const std::string& text) {
    return printable(cutText(text, wire::kMaxValueBytes));
  };
  const Second now = currentSecond();
  const std::lock_guard lock(mutex_);
  if (std::chrono::abs(now - aged_) >= std::chrono::hours(1)) {
    aged_ = now;
    routes_.age(0.5, now - std::chrono::days(1));
    otherRoutes_.age(0.5, now - std::chrono::days(1));
  }
  for (const auto& [names, more] : traffic) {
    const double sampled = std::reduce(more.sampledSeconds.begin(), more.sampledSeconds.end());
    placeOf(labelOf(names.first), labelOf(names.second), std::max(sampled, more.wallSeconds), now)
        .add(more);
  }
}

Traffic TrafficMeter::read() const {
  Traffic all;
  const auto take = [&](const Series& series) {
    all[{series.service, series.route}] = series.traffic;
  };
  const std::lock_guard lock(mutex_);
  routes_.forEach(take);
  otherRoutes_.forEach(take);
  if (otherServices_) {
    take({kOverflow, kOverflow, *otherServices_});
  }
  return all;
}

}  // namespace hotframe
