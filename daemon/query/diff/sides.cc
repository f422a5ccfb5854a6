#include "daemon/query/diff/sides.h"

#include <cmath>
#include <set>

#include "daemon/query/diff/batches.h"
#include "daemon/query/diff/call_counts.h"
#include "daemon/query/diff/runs.h"
#include "daemon/query/gaps.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// Adds up the records of a side, or of a service's requests.
class TotalsSum {
 public:
  void add(const Sample& sample) {
    addTo(states_.at(indexOf(sample.state)), sample.weight);
    addTo(totals_.samples, sample.ticks);
  }
  void add(const Loss& loss) { addTo(lost_, loss.weight); }
  void add(const RequestTotal& total) {
    addTo(totals_.requests, total.stats.count);
    addTo(totals_.errors, total.stats.errors);
  }
  void add(const Speed& speed) {
    addTo(speed_.cpu, speed.cpu);
    addTo(speed_.work, speed.work);
    addTo(speed_.error, speed.error);
    measured_.include(speed.time);
  }

  SideTotals finish(const Unit& unit) {
    for (std::size_t state = 0; state < states_.size(); ++state) {
      addState(totals_.states, static_cast<ThreadState>(state), states_[state], unit);
      totals_.totalSeconds += unit.amount(states_[state]);
    }
    totals_.lostSeconds = unit.amount(lost_);
    constexpr double kNearlyAll = 0.8;
    if (std::min(speed_.cpu, speed_.work) > Duration{} &&
        toSeconds(speed_.cpu) >= kNearlyAll * totals_.states.cpu) {
      // The errors of different seconds partly cancel out.
      const double seconds = std::min(toSeconds(measured_.last - measured_.first) + 1,
                                      std::max(1.0, static_cast<double>(totals_.samples)));
      totals_.speed = toSeconds(speed_.work) / toSeconds(speed_.cpu);
      totals_.speedError = toSeconds(speed_.error) / toSeconds(speed_.work) / std::sqrt(seconds);
      totals_.speedSince = toUnixTime(measured_.first);
      totals_.speedUntil = toUnixTime(measured_.last);
    }
    return totals_;
  }

 private:
  SideTotals totals_;
  std::array<Amount, kStateNames.size()> states_{};
  Amount lost_{};
  Speed speed_;
  Period measured_;
};

void addTotalsAndServices(const Profile& profile, const Unit& unit, SideAnswer& side) {
  const auto inRequests = contextsInRequests(profile);
  TotalsSum all;
  std::map<std::string, TotalsSum> services;
  const auto add = [&](const auto& records) {
    for (const auto& record : records) {
      all.add(record);
      if (inRequests[indexOf(record.context)]) {
        services[profile.dictionary.contexts[record.context].service].add(record);
      }
    }
  };
  add(profile.records.samples);
  add(profile.records.losses);
  add(profile.records.requestTotals);
  add(profile.records.speeds);
  side.totals = all.finish(unit);
  for (auto& [service, sum] : services) {
    if (const auto totals = sum.finish(unit); totals.requests > 0) {
      side.services.push_back({.totals = totals, .service = service});
    }
  }
}

// Narrows the stretches until the batches are spread over the time that has matching data.
Selection totalsOverTime(const Source& source, bool speeds, Stretches& stretches) {
  using std::chrono::seconds;
  auto& selector = stretches.selector;
  const auto stepFor = [&](const Period& period) {
    const auto first = std::max(period.first, selector.since);
    const auto last = std::min(period.last, selector.until);
    const auto step = first < last ? (last - first) / kBatchesWanted + seconds(1) : seconds(1);
    // Stores keep whole minutes and hours.
    return step > std::chrono::minutes(40) ? seconds(std::chrono::ceil<std::chrono::hours>(step))
           : step > seconds(40)            ? seconds(std::chrono::ceil<std::chrono::minutes>(step))
                                           : step;
  };
  for (auto& step = stretches.step = stepFor(source.period());;) {
    auto totals = source.aggregate(
        selector, {.contexts = true, .step = step, .hosts = false, .speeds = speeds});
    // A label such as a version may hold for a small part of the range. Then look closer.
    auto period = totals.profile.period();
    if (period.empty()) {
      return totals;
    }
    period.last += step - seconds(1);
    const auto finer = stepFor(period);
    if (finer * 2 > step) {
      return totals;
    }
    step = finer;
    selector.since = std::max(selector.since, period.first);
    selector.until = std::min(selector.until, period.last + seconds(1));
  }
}

}  // namespace

SideAnswer measureSide(const Source& source, const Parameters& parameters, bool byRoute) {
  const auto selector = parseSelector(parameters);
  const auto unit = source.unit(selector);
  if (byRoute && !unit.measure.empty()) {
    throw UsageError("--by route compares time: for another measure, choose a route with --route");
  }
  Stretches stretches{selector};
  const auto [profile, partial, subset] = totalsOverTime(source, unit.isSampledTime(), stretches);
  SideAnswer side{
      {partial, joinNotes(explainCoarseEdges(source, selector), explainGaps(source, selector))},
      {},
      unit.name};
  side.isLevel = unit.isLevel;
  addTotalsAndServices(profile, unit, side);
  if (selector.since != Second::min()) {
    side.totals.since = toUnixTime(selector.since);
  }
  if (selector.until != Second::max()) {
    side.totals.until = toUnixTime(selector.until);
  }

  auto routes = measureRoutes(profile, parameters);
  // Both are in the order of the services' names.
  for (auto service = side.services.begin(); const auto& route : routes) {
    service += service->service == route.service ? 0 : 1;
    service->routes.push_back(route);
  }
  if (unit.isSampledTime()) {
    countCalls(source, selector, side);
  }
  if (byRoute) {
    side.measures = std::move(routes);
  } else {
    measureFunctions(source, parameters, unit, stretches, side);
  }
  measureRuns(source, parameters, unit, profile, side);
  if (side.measures.empty()) {
    side.note = byRoute && !profile.records.samples.empty() ? explainNoRequests()
                                                            : explainNoSamples(source, selector);
  }
  return side;
}

TreeShape::Factor comparedFactors(const Source& source, const Parameters& parameters,
                                  const SideTotals& side) {
  const bool mixed = side.serviceRequests.size() > 1 || side.leftOutSeconds > 0;
  std::uint64_t most = 0;
  for (const auto& [service, requests] : side.serviceRequests) {
    most = std::max(most, requests);
  }
  // Jobs need not have a route.
  std::set<std::string> withUnnamedJobs;
  const auto totals = source
                          .aggregate(parseSelector(parameters).withAllSamples(),
                                     {.contexts = true, .hosts = false, .histograms = false})
                          .profile;
  for (const auto& total : totals.records.requestTotals) {
    if (const auto& context = totals.dictionary.contexts[total.context]; context.route.empty()) {
      withUnnamedJobs.insert(context.service);
    }
  }
  return [=, requests = side.serviceRequests](const Context& context, ThreadState state) -> double {
    if (!isCompared(state, parameters) || !mixed) {
      return isCompared(state, parameters) ? 1 : 0;
    }
    const auto own = requests.find(context.service);
    const bool isInRequest = !context.route.empty() || withUnnamedJobs.contains(context.service);
    return isInRequest && own != requests.end()
               ? static_cast<double>(most) / static_cast<double>(own->second)
               : 0;
  };
}

bool isCompared(ThreadState state, const Parameters& parameters) {
  return state != ThreadState::kRunnable || parameters.has("time");
}

std::vector<bool> contextsInRequests(const Profile& profile) {
  const auto& contexts = profile.dictionary.contexts;
  std::vector<bool> inRequests(contexts.size());
  for (std::uint32_t i = 0; i < contexts.size(); ++i) {
    inRequests[i] = !contexts[ContextId{i}].route.empty();
  }
  for (const auto& total : profile.records.requestTotals) {
    inRequests[indexOf(total.context)] = true;
  }
  return inRequests;
}

}  // namespace hotframe
