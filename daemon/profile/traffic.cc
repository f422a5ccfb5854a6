#include "daemon/profile/traffic.h"

namespace hotframe {
namespace {

double inSeconds(Amount time) { return time.real() / 1e9; }

void addRequests(const RequestStats& stats, RouteTraffic& route) {
  route.requests += static_cast<double>(stats.count);
  route.failures += static_cast<double>(stats.errors);
  route.wallSeconds += inSeconds(stats.wall);
  for (std::size_t i = 0; i < route.requestsWithin.size(); ++i) {
    const std::chrono::duration<double> bound(RouteTraffic::kLatencyBounds[i]);
    const auto last = RequestStats::bucketOf(std::chrono::round<Duration>(bound));
    for (const auto& [bucket, requests] : stats.histogram) {
      route.requestsWithin[i] += bucket <= last ? static_cast<double>(requests) : 0;
    }
  }
}

}  // namespace

void RouteTraffic::add(const RouteTraffic& more) {
  requests += more.requests;
  failures += more.failures;
  wallSeconds += more.wallSeconds;
  lostSeconds += more.lostSeconds;
  std::ranges::transform(requestsWithin, more.requestsWithin, requestsWithin.begin(), std::plus());
  std::ranges::transform(sampledSeconds, more.sampledSeconds, sampledSeconds.begin(), std::plus());
  for (std::size_t kind = 0; kind < calls.size(); ++kind) {
    calls[kind].count += more.calls[kind].count;
    calls[kind].failures += more.calls[kind].failures;
    calls[kind].seconds += more.calls[kind].seconds;
  }
}

Traffic trafficOf(const Profile& profile) {
  const auto& names = profile.dictionary;
  Traffic traffic;
  std::vector<RouteTraffic*> routes(names.contexts.size());
  const auto routeOf = [&](ContextId id) -> RouteTraffic& {
    auto*& route = routes[indexOf(id)];
    if (route == nullptr) {
      route = &traffic[{names.contexts[id].service, names.contexts[id].route}];
    }
    return *route;
  };
  const Measure failedCalls = failedCallsMeasure();
  std::array<Measure, kCallKinds.size()> callTimes;
  std::ranges::transform(kCallKinds, callTimes.begin(), callTimeMeasure);

  for (const auto& total : profile.records.requestTotals) {
    addRequests(total.stats, routeOf(total.context));
  }
  for (const auto& sample : profile.records.samples) {
    const Measure& measure = names.contexts[sample.context].measure;
    if (measure.isTime()) {
      routeOf(sample.context).sampledSeconds[indexOf(sample.state)] += inSeconds(sample.weight);
    } else if (const auto* const kind = std::ranges::find(callTimes, measure);
               kind != callTimes.end()) {
      auto& calls = routeOf(sample.context).calls[kind - callTimes.begin()];
      calls.count += static_cast<double>(sample.ticks);
      calls.seconds += inSeconds(sample.weight);
    } else if (const auto failed =
                   measure == failedCalls ? callKindOf(names.leaf(sample.stack)) : std::nullopt) {
      routeOf(sample.context).calls[indexOf(*failed)].failures += static_cast<double>(sample.ticks);
    }
  }
  for (const auto& loss : profile.lossesOfTime()) {
    routeOf(loss.context).lostSeconds += inSeconds(loss.weight);
  }
  return traffic;
}

}  // namespace hotframe
