#include "daemon/query/route_sums.h"

#include "daemon/profile/calls.h"
#include "daemon/profile/facts.h"
#include "daemon/profile/method.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

void addToRoute(const Measure& measure, const Sample& sample, RouteSum& sum) {
  if (measure.isTime()) {
    return addState(sum.sampled, sample.state, sample.weight);
  }
  for (const auto kind : kCallKinds) {
    if (measure == callTimeMeasure(kind)) {
      auto& total = sum.row.calls.at(indexOf(kind));
      addTo(total.count, sample.ticks);
      total.seconds += toSeconds(sample.weight);
    }
  }
  if (measure == grownMeasure() || measure == shrunkMeasure()) {
    sum.row.memoryGrowthBytes += (measure == grownMeasure() ? 1 : -1) * sample.weight.real();
  }
}

}  // namespace

RouteKey routeKeyOf(const Context& context) {
  return {context.service, context.route, std::string(context.label(kMethodLabel))};
}

std::map<RouteKey, RouteSum> sumRoutes(const Profile& profile, RouteKey (*keyOf)(const Context&)) {
  const auto& contexts = profile.dictionary.contexts;
  std::map<RouteKey, RouteSum> sums;
  for (const auto& sample : profile.records.samples) {
    const auto& context = contexts[sample.context];
    addToRoute(context.measure, sample, sums[keyOf(context)]);
  }
  std::map<RouteKey, RequestStats> requests;
  for (const auto& total : profile.records.requestTotals) {
    requests[keyOf(contexts[total.context])].merge(total.stats);
  }
  for (const auto& [key, stats] : requests) {
    auto& [row, sampled] = sums[key];
    row.requests = stats.count;
    row.errors = stats.errors;
    row.wallSeconds = toSeconds(stats.wall);
    row.states = splitWallTime(stats, sampled);
    row.p50Seconds = toSeconds(stats.percentile(0.5));
    row.p95Seconds = toSeconds(stats.percentile(0.95));
    row.p99Seconds = toSeconds(stats.percentile(0.99));
    row.maxSeconds = toSeconds(stats.longest);
    row.peakMemoryBytes = stats.peakMemoryBytes;
  }
  return sums;
}

}  // namespace hotframe
