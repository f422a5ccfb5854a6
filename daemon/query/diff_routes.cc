// Measures the routes of one side of a comparison.
#include "daemon/query/batches.h"
#include "daemon/query/diff_measures.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

struct RouteSums {
  RequestStats stats;
  StateSeconds sampled;
  std::vector<double> requests;  // by batch
  std::vector<double> amounts;
  Measure measure;
};

}  // namespace

SideAnswer measureRoutes(const Source& source, const Parameters& parameters) {
  const auto selector = parseSelector(parameters);
  const auto found =
      aggregateOverTime(source, selector, {.contexts = true, .hosts = false}, kBatchesWanted);
  const auto& dictionary = found.profile.dictionary;
  const auto& records = found.profile.records;
  auto side = sideTotalsOf(source, selector, found);
  const Batches batches(records);
  std::map<std::pair<std::string_view, std::string_view>, RouteSums> routes;
  const auto sumsOf = [&](ContextId id) -> RouteSums& {
    auto& route = routes[{dictionary.contexts[id].service, dictionary.contexts[id].route}];
    route.requests.resize(batches.size());
    route.amounts.resize(batches.size());
    return route;
  };

  // A route's whole time is known exactly. A part of it is known only from samples.
  const bool exact = !selector.choosesAmongSamples();
  for (const auto& total : records.requestTotals) {
    auto& route = sumsOf(total.context);
    route.stats.merge(total.stats);
    route.requests[batches.of(total.time)] += static_cast<double>(total.stats.count);
    route.amounts[batches.of(total.time)] += exact ? toSeconds(total.stats.wall) : 0;
  }
  for (const auto& sample : records.samples) {
    auto& route = sumsOf(sample.context);
    const bool compared = isCompared(sample.state, parameters);
    addState(route.sampled, sample.state, sample.weight);
    if (exact != compared) {
      route.amounts[batches.of(sample.time)] += (exact ? -1 : 1) * toSeconds(sample.weight);
      addTo(route.measure.ticks, exact ? 0 : sample.ticks);
    }
  }

  for (auto& [key, route] : routes) {
    const auto& stats = route.stats;
    if (stats.count == 0) {
      continue;
    }
    const auto states = exact ? splitWallTime(stats, route.sampled) : route.sampled;
    auto& measure = side.measures.emplace_back(std::move(route.measure));
    measure.service = key.first;
    measure.name = key.second;
    measure.cpuSeconds = states.cpu;
    measure.otherSeconds =
        states.blocked + (isCompared(ThreadState::kRunnable, parameters) ? states.runnable : 0);
    const double part = std::min(
        1.0, (measure.cpuSeconds + measure.otherSeconds) / std::max(toSeconds(stats.wall), 1e-9));
    measure.clusterVariance =
        part * part * static_cast<double>(stats.count) * varianceOfWallTime(stats);
    measure.varianceByRequests = varianceOfSum(route.amounts, route.requests);
    measure.batches = static_cast<std::uint32_t>(batches.size());
    measure.latency = {stats.count, toSeconds(stats.percentile(0.5)),
                       toSeconds(stats.percentile(0.95)), toSeconds(stats.percentile(0.99))};
  }
  if (side.measures.empty()) {
    side.note = routes.empty() ? explainNoSamples(source, selector) : kNoRequestEnded;
  }
  return side;
}

}  // namespace hotframe
