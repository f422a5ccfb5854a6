// Measures the routes of one side of a comparison.
#include "daemon/profile/method.h"
#include "daemon/query/diff/batches.h"
#include "daemon/query/diff/sides.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

struct RouteSums {
  RequestStats stats;
  StateSeconds sampled;
  std::vector<double> requests;  // by batch
  std::vector<double> amounts;
  std::vector<Speed> speeds;
  RowSums measure;
};

// What the machine's changes of pace add to a batch is known, so it is not noise.
void evenOutSpeeds(RouteSums& route, const Batches& batches) {
  double cpu = 0;
  double work = 0;
  for (const auto& speed : route.speeds) {
    cpu += toSeconds(speed.cpu);
    work += toSeconds(speed.work);
  }
  for (const auto& speed : route.speeds) {
    route.amounts[batches.of(speed.time)] +=
        work > 0 ? toSeconds(speed.work) * cpu / work - toSeconds(speed.cpu) : 0;
  }
}

}  // namespace

std::vector<RowSums> measureRoutes(const Profile& profile, const Parameters& parameters) {
  const auto& dictionary = profile.dictionary;
  const auto& records = profile.records;
  const Batches batches(records);
  std::map<std::pair<std::string_view, std::string>, RouteSums> routes;
  const auto sumsOf = [&](ContextId id) -> RouteSums& {
    auto& route =
        routes[{dictionary.contexts[id].service, routeWithMethod(dictionary.contexts[id])}];
    route.requests.resize(batches.size());
    route.amounts.resize(batches.size());
    return route;
  };

  // A route's whole time is known exactly. A part of it is known only from samples.
  const bool exact = !parseSelector(parameters).choosesAmongSamples();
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

  for (const auto& speed : records.speeds) {
    if (exact) {
      sumsOf(speed.context).speeds.push_back(speed);
    }
  }

  std::vector<RowSums> measures;
  for (auto& [key, route] : routes) {
    const auto& stats = route.stats;
    if (stats.count == 0) {
      continue;
    }
    const auto states = exact ? splitWallTime(stats, route.sampled) : route.sampled;
    auto& measure = measures.emplace_back(std::move(route.measure));
    measure.service = key.first;
    measure.name = key.second;
    measure.cpuSeconds = states.cpu;
    measure.otherSeconds =
        states.blocked + (isCompared(ThreadState::kRunnable, parameters) ? states.runnable : 0);
    const double part = std::min(
        1.0, (measure.cpuSeconds + measure.otherSeconds) / std::max(toSeconds(stats.wall), 1e-9));
    measure.clusterVariance =
        part * part * static_cast<double>(stats.count) * varianceOfWallTime(stats);
    evenOutSpeeds(route, batches);
    measure.varianceByRequests = varianceOfSum(route.amounts, route.requests);
    measure.batches = static_cast<std::uint32_t>(batches.size());
    measure.latency = {stats.count, stats.errors, toSeconds(stats.percentile(0.5)),
                       toSeconds(stats.percentile(0.95)), toSeconds(stats.percentile(0.99))};
  }
  return measures;
}

}  // namespace hotframe
