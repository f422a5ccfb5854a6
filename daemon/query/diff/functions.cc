// Measures the functions of one side of a comparison.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "daemon/profile/interner.h"
#include "daemon/query/code/stack_tree.h"
#include "daemon/query/code/weights.h"
#include "daemon/query/diff/batches.h"
#include "daemon/query/diff/pairs.h"
#include "daemon/query/diff/sides.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

using PositionsByName =
    absl::flat_hash_map<std::pair<std::string_view, std::string_view>, std::uint32_t>;

struct MeasuredFunctions {
  const Profile& profile;
  std::vector<RowSums> measures;
  std::vector<std::uint32_t> measureOf;  // by function id
};

// By stack id, the frame that its time counts for.
std::vector<StackId> blamedFrames(const Dictionary& dictionary) {
  const auto builtIn = builtInLeaves(dictionary);
  std::vector<StackId> blamed(builtIn.size());
  for (std::uint32_t i = 1; i < blamed.size(); ++i) {
    blamed[i] = builtIn[i] ? blamed[indexOf(dictionary.stacks[StackId{i}].caller)] : StackId{i};
  }
  return blamed;
}

// A function's time varies from request to request at least as much as it follows their wall
// times. The timelines of the slowest requests show how closely it does.
void addClusterVariances(const Source& source, const Selector& selector,
                         const Parameters& parameters, const PositionsByName& positions,
                         MeasuredFunctions& side) {
  constexpr std::size_t kTimelines = 200;
  RequestStats all;
  for (const auto& total : side.profile.records.requestTotals) {
    all.merge(total.stats);
  }
  if (all.count < 2) {
    return;
  }
  auto kept =
      findRealRequests(
          source, {.selector = selector.withAllSamples(), .limit = kTimelines, .timelines = true})
          .profile;
  keepSampledSteps(kept, selector.own);
  const Matcher matcher(selector, kept.dictionary);
  const auto blamed = blamedFrames(kept.dictionary);
  const auto count = static_cast<double>(all.count);
  auto& measures = side.measures;
  std::vector<double> products(measures.size());
  double excesses = 0;
  double squares = 0;
  for (const auto& request : kept.records.requests) {
    const double excess = toSeconds(request.wall) - toSeconds(all.wall) / count;
    excesses += excess;
    squares += excess * excess;
    for (const auto& step : request.steps) {
      const auto& function = kept.dictionary.leaf(blamed[indexOf(step.stack)]);
      const auto found = positions.find({function.name, function.file});
      if (found != positions.end() && matcher.matches(step.stack, step.state) &&
          isCompared(step.state, parameters)) {
        products[found->second] += excess * toSeconds(step.weight);
      }
    }
  }
  const double variance = count * varianceOfWallTime(all);
  for (std::size_t i = 0; i < measures.size() && squares > 0; ++i) {
    const double mean = (measures[i].cpuSeconds + measures[i].otherSeconds) / count;
    const double slope = std::clamp((products[i] - mean * excesses) / squares, 0.0, 1.0);
    measures[i].clusterVariance = slope * slope * variance;
  }
}

// Folded times and profiles of bytes do not say how many samples they had. Many stacks are seen
// just once, so the light ones tell what one weighs.
void guessTicks(const Profile& profile, const Unit& unit, std::vector<RowSums>& measures) {
  constexpr double kFewestTicks = 1000;
  std::vector<double> weights;
  weights.reserve(profile.records.samples.size());
  for (const auto& sample : profile.records.samples) {
    weights.push_back(unit.amount(sample.weight) /
                      std::max(1.0, static_cast<double>(sample.ticks)));
  }
  const auto quartile = weights.begin() + std::ssize(weights) / 4;
  std::nth_element(weights.begin(), quartile, weights.end());
  const double tick = std::min(*quartile, unit.amount(profile.sampled()) / kFewestTicks);
  for (auto& measure : measures) {
    const double ticks = tick > 0 ? (measure.cpuSeconds + measure.otherSeconds) / tick : 0;
    measure.ticks = std::max(measure.ticks, static_cast<std::uint64_t>(std::min(ticks, 1e18)));
  }
}

void addPairingMarks(MeasuredFunctions& side) {
  struct Marks {
    std::map<std::string_view, Amount> callers;
    std::map<std::string_view, Amount> callees;
    std::map<std::uint32_t, Amount> lines;
  };
  const auto& dictionary = side.profile.dictionary;
  auto& measures = side.measures;
  std::vector<std::unique_ptr<Marks>> marks(measures.size());
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (isNamedByLine(measures[i].name) || isNamedByHash(measures[i].name)) {
      marks[i] = std::make_unique<Marks>();
    }
  }
  const auto weights = inclusiveWeights(side.profile);
  for (std::uint32_t i = 1; i < weights.size(); ++i) {
    const auto& frame = dictionary.stacks[StackId{i}];
    const auto& above = dictionary.stacks[frame.caller];
    if (const auto& own = marks[side.measureOf[indexOf(frame.function)]]) {
      addTo(own->callers[dictionary.functions[above.function].name],
            frame.caller == StackId{} ? Amount{} : weights[i]);
      addTo(own->lines[frame.line], weights[i]);
    }
    if (const auto& callers = marks[side.measureOf[indexOf(above.function)]];
        callers && frame.caller != StackId{}) {
      addTo(callers->callees[dictionary.functions[frame.function].name], weights[i]);
    }
  }
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (marks[i]) {
      measures[i].caller = heaviest(marks[i]->callers);
      measures[i].callee = heaviest(marks[i]->callees);
      measures[i].hottestLine = heaviest(marks[i]->lines);
    }
  }
}

// Only if it is `thorough` does it ask the source for timelines.
std::vector<RowSums> functionsIn(const Profile& profile, const Source& source,
                                 const Selector& selector, const Parameters& parameters,
                                 bool thorough) {
  const auto& [dictionary, records] = profile;
  if (records.samples.empty()) {
    return {};
  }
  MeasuredFunctions side{profile};
  side.measureOf.resize(dictionary.functions.size());

  // A side that spans a deploy knows a function at two lines. The one with more time stands.
  auto& measures = side.measures;
  PositionsByName positions;
  const auto weights = inclusiveWeights(side.profile);
  std::vector<Amount> weightOf(dictionary.functions.size());
  for (std::uint32_t i = 1; i < weights.size(); ++i) {
    addTo(weightOf[indexOf(dictionary.stacks[StackId{i}].function)], weights[i]);
  }
  std::vector<std::uint32_t> ids(weightOf.size() - 1);
  std::iota(ids.begin(), ids.end(), 1);
  std::stable_sort(ids.begin(), ids.end(),
                   [&](auto a, auto b) { return weightOf[a] > weightOf[b]; });
  for (const auto id : ids) {
    const auto& function = dictionary.functions[FunctionId{id}];
    const auto [at, isNew] = positions.try_emplace({function.name, function.file}, measures.size());
    if (isNew) {
      measures.push_back({function.name, function.file, function.firstLine});
    }
    side.measureOf[id] = at->second;
  }

  const auto unit = source.unit(selector);
  const Batches batches(records);
  const auto blamed = blamedFrames(dictionary);
  const bool withRunnable = isCompared(ThreadState::kRunnable, parameters);
  std::vector<std::vector<double>> amounts(measures.size());
  std::vector<WeightsByName> inside(measures.size());
  std::vector<double> totals(batches.size());
  for (const auto& sample : records.samples) {
    if (sample.state == ThreadState::kRunnable && !withRunnable) {
      continue;
    }
    const auto frame = blamed[indexOf(sample.stack)];
    const auto i = side.measureOf[indexOf(dictionary.stacks[frame].function)];
    const auto batch = batches.of(sample.time);
    const double amount = unit.amount(sample.weight);
    (sample.state == ThreadState::kCpu ? measures[i].cpuSeconds : measures[i].otherSeconds) +=
        amount;
    addTo(measures[i].ticks, sample.ticks);
    amounts[i].resize(batches.size());
    amounts[i][batch] += amount;
    totals[batch] += amount;
    if (frame != sample.stack) {
      addTo(inside[i][insideOf(dictionary, sample.stack).name], sample.weight);
    }
  }
  for (std::size_t i = 0; i < measures.size(); ++i) {
    measures[i].varianceByRequests = varianceOfSum(amounts[i], batches.requests());
    measures[i].varianceByTotal = varianceOfSum(amounts[i], totals);
    measures[i].batches = static_cast<std::uint32_t>(batches.size());
    measures[i].inside = largestFirst(inside[i], unit);
  }
  if (thorough && unit.isSampledTime() && batches.size() < kBatchesWanted / 2) {
    addClusterVariances(source, selector, parameters, positions, side);
  }
  if (profile.ticks() == 0 || (unit.isTime() ? profile.period().last == Second{}
                                             : unit.measure.empty() && unit.name != "samples")) {
    guessTicks(side.profile, unit, measures);
  }
  addPairingMarks(side);
  return std::move(side.measures);
}

// The samples in each service's requests, and their totals.
std::map<std::string_view, Records> recordsByService(const Profile& profile) {
  const auto& contexts = profile.dictionary.contexts;
  const auto inRequests = contextsInRequests(profile);
  std::map<std::string_view, Records> services;
  for (const auto& sample : profile.records.samples) {
    if (inRequests[indexOf(sample.context)]) {
      services[contexts[sample.context].service].samples.push_back(sample);
    }
  }
  for (const auto& total : profile.records.requestTotals) {
    services[contexts[total.context].service].requestTotals.push_back(total);
  }
  return services;
}

}  // namespace

void measureFunctions(const Source& source, const Parameters& parameters, SideAnswer& side) {
  auto selector = parseSelector(parameters);
  // Keeping contexts apart costs memory, so it is done only if they have to be told apart.
  const bool mixed =
      side.services.size() > 1 ||
      (side.services.size() == 1 && side.services[0].totals.samples != side.totals.samples);
  // A closure is known by its caller too.
  const auto [profile, partial] = aggregateOverTime(
      source, selector, {.stacks = true, .contexts = mixed, .innermost = 2, .hosts = false},
      kBatchesWanted);
  side.partial = side.partial || partial;
  side.measures = functionsIn(profile, source, selector, parameters, true);

  auto byService = mixed ? recordsByService(profile) : std::map<std::string_view, Records>();
  for (auto& service : side.services) {
    const auto& records = mixed ? byService[service.service] : profile.records;
    // More may have arrived since the routes were measured.
    service.totals.requests = 0;
    for (const auto& total : records.requestTotals) {
      addTo(service.totals.requests, total.stats.count);
    }
    constexpr double kWorthAQuery = 0.01;
    selector.service = service.service;
    service.measures =
        mixed ? functionsIn(extract(profile.dictionary, records), source, selector, parameters,
                            service.totals.totalSeconds >= kWorthAQuery * side.totals.totalSeconds)
              : side.measures;
  }
}

}  // namespace hotframe
