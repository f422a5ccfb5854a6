// Measures the functions of one side of a comparison.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "daemon/profile/hash_tables.h"
#include "daemon/profile/projections/innermost_stacks.h"
#include "daemon/profile/shifting_names.h"
#include "daemon/query/code/stack_tree.h"
#include "daemon/query/code/weights.h"
#include "daemon/query/diff/batches.h"
#include "daemon/query/diff/sides.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

using PositionsByName = HashMap<std::pair<std::string_view, std::string_view>, std::uint32_t>;

struct MeasuredFunctions {
  const Profile& profile;
  const Records& overTime;
  std::vector<RowSums> measures;
  std::vector<std::uint32_t> measureOf;  // by function id
};

// All that a comparison needs of a context: its service, and whether it may be outside requests.
Context coarseContext(const Context& context) {
  Context coarse{context.service, context.route.empty() ? "" : "/", {}, context.measure};
  std::ranges::copy_if(context.labels, std::back_inserter(coarse.labels), [&](const Label& label) {
    return context.route.empty() && label.first != kHostLabel;
  });
  return coarse;
}

// A closure is known by its caller too, so it takes the innermost frames. Those are too many to
// keep for each stretch of time, which only the functions are.
class SideSums final : public InnermostStacks {
 public:
  SideSums(InnermostDetail detail, bool withRunnable)
      : InnermostStacks(std::move(detail)), withRunnable_(withRunnable) {}

  std::size_t bytes() const override { return InnermostStacks::bytes() + overTime.bytes(); }

  // Its stacks are the blamed functions alone, and it has only the weight that is compared.
  Tally overTime;

 private:
  void add(const Sample& sample) override {
    blamed_.resize(dictionary().stacks.size());
    auto& blamed = blamed_[indexOf(sample.stack)];
    if (blamed == StackId{}) {
      const auto frame = blamedFrame(dictionary(), sample.stack);
      blamed = names().intern(Frame{{}, dictionary().stacks[frame].function});
    }
    const bool counts = withRunnable_ || sample.state != ThreadState::kRunnable;
    overTime.add(
        Sample{sample.time, sample.context, blamed, {}, {}, counts ? sample.weight : Amount{}});
    InnermostStacks::add(
        {{}, sample.context, sample.stack, {}, sample.state, sample.weight, sample.ticks});
  }

  const bool withRunnable_;
  std::vector<StackId> blamed_;  // by stack
};

// A function's time varies from request to request at least as much as it follows their wall
// times. The timelines of the slowest requests show how closely it does.
void addClusterVariances(const Source& source, const Selector& selector,
                         const Parameters& parameters, const PositionsByName& positions,
                         MeasuredFunctions& side) {
  constexpr std::size_t kTimelines = 200;
  RequestStats all;
  for (const auto& total : side.overTime.requestTotals) {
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
      const auto& function = kept.dictionary.leaf(blamedFrame(kept.dictionary, step.stack));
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
    if (isShiftingName(measures[i].name)) {
      marks[i] = std::make_unique<Marks>();
    }
  }
  const auto weights = inclusiveWeights(side.profile);
  for (std::uint32_t i = 1; i < weights.size(); ++i) {
    if (weights[i] == Amount{}) {
      continue;
    }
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

void addVariances(const Batches& batches, const Unit& unit, MeasuredFunctions& side) {
  auto& measures = side.measures;
  std::vector<std::vector<double>> amounts(measures.size());
  std::vector<double> totals(batches.size());
  for (const auto& sample : side.overTime.samples) {
    if (sample.weight > Amount{}) {
      auto& own =
          amounts[side.measureOf[indexOf(side.profile.dictionary.stacks[sample.stack].function)]];
      const auto batch = batches.of(sample.time);
      own.resize(batches.size());
      own[batch] += unit.amount(sample.weight);
      totals[batch] += unit.amount(sample.weight);
    }
  }
  for (std::size_t i = 0; i < measures.size(); ++i) {
    measures[i].varianceByRequests = varianceOfSum(amounts[i], batches.requests());
    measures[i].varianceByTotal = varianceOfSum(amounts[i], totals);
    measures[i].batches = static_cast<std::uint32_t>(batches.size());
  }
}

// Only if it is `thorough` does it ask the source for timelines.
std::vector<RowSums> functionsIn(const Profile& profile, const Records& overTime, const Unit& unit,
                                 const Source& source, const Selector& selector,
                                 const Parameters& parameters, bool thorough) {
  const auto& [dictionary, records] = profile;
  if (profile.sampled() == Amount{}) {
    return {};
  }
  MeasuredFunctions side{profile, overTime};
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
  std::erase_if(ids, [&](auto id) { return weightOf[id] == Amount{}; });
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

  const bool withRunnable = isCompared(ThreadState::kRunnable, parameters);
  std::vector<WeightsByName> inside(measures.size());
  for (const auto& sample : records.samples) {
    if (sample.weight == Amount{} || (sample.state == ThreadState::kRunnable && !withRunnable)) {
      continue;
    }
    const auto frame = blamedFrame(dictionary, sample.stack);
    const auto i = side.measureOf[indexOf(dictionary.stacks[frame].function)];
    (sample.state == ThreadState::kCpu ? measures[i].cpuSeconds : measures[i].otherSeconds) +=
        unit.amount(sample.weight);
    addTo(measures[i].ticks, sample.ticks);
    if (frame != sample.stack) {
      addTo(inside[i][insideOf(dictionary, sample.stack).name], sample.weight);
    }
  }
  for (std::size_t i = 0; i < measures.size(); ++i) {
    measures[i].inside = largestFirst(inside[i], unit);
  }
  const Batches batches(overTime);
  addVariances(batches, unit, side);
  if (thorough && unit.isSampledTime() && batches.size() < kBatchesWanted / 2) {
    addClusterVariances(source, selector, parameters, positions, side);
  }
  if (profile.ticks() == 0 || (unit.isTime() ? periodOf(overTime).last == Second{}
                                             : unit.measure.empty() && unit.name != "samples")) {
    guessTicks(side.profile, unit, measures);
  }
  addPairingMarks(side);
  return std::move(side.measures);
}

// Only the samples that were read make an amount more certain.
void noteSubset(Subset subset, std::span<RowSums> measures) {
  for (auto& measure : subset.isWhole() ? std::span<RowSums>() : measures) {
    measure.ticks =
        static_cast<std::uint64_t>(std::ceil(static_cast<double>(measure.ticks) * subset.share));
    measure.isEstimate = true;
  }
}

struct ServiceRecords {
  std::vector<Sample> innermost;
  Records overTime;
};

// What is in each service's requests. `totals` tells which contexts without a route have any.
std::map<std::string, ServiceRecords> recordsByService(const Profile& innermost,
                                                       const Records& overTime,
                                                       const Profile& totals) {
  std::map<std::string, ServiceRecords> services;
  std::set<std::pair<std::string, std::vector<Label>>> withJobs;
  for (const auto& total : totals.records.requestTotals) {
    const auto& context = totals.dictionary.contexts[total.context];
    services[context.service].overTime.requestTotals.push_back(total);
    if (context.route.empty()) {
      withJobs.emplace(context.service, coarseContext(context).labels);
    }
  }
  std::vector<ServiceRecords*> owners;  // by context
  for (const auto& [service, route, labels, measure] : innermost.dictionary.contexts.all()) {
    const bool hasJobs = measure.isTime() && withJobs.contains({service, labels});
    owners.push_back(!route.empty() || hasJobs ? &services[service] : nullptr);
  }
  for (const auto& sample : innermost.records.samples) {
    if (auto* const owner = owners[indexOf(sample.context)]) {
      owner->innermost.push_back(sample);
    }
  }
  for (const auto& sample : overTime.samples) {
    if (auto* const owner = owners[indexOf(sample.context)]) {
      owner->overTime.samples.push_back(sample);
    }
  }
  return services;
}

}  // namespace

void measureFunctions(const Source& source, const Parameters& parameters, const Unit& unit,
                      const Stretches& stretches, SideAnswer& side) {
  // Contexts are kept apart only if they have to be told apart.
  const bool mixed =
      side.services.size() > 1 ||
      (side.services.size() == 1 && side.services[0].totals.samples != side.totals.samples);
  SideSums sums({.step = stretches.step, .contextOf = mixed ? coarseContext : nullptr},
                isCompared(ThreadState::kRunnable, parameters));
  const auto [totals, partial, subset] = source.aggregate(
      stretches.selector,
      {.contexts = mixed, .step = stretches.step, .hosts = false, .projection = &sums});
  auto innermost = sums.take();
  auto overTime = sums.overTime.take();
  overTime.requestTotals = totals.records.requestTotals;
  auto selector = parseSelector(parameters);
  side.partial = side.partial || partial;
  side.measures = functionsIn(innermost, overTime, unit, source, selector, parameters, true);
  noteSubset(subset, side.measures);

  auto byService = mixed ? recordsByService(innermost, overTime, totals)
                         : std::map<std::string, ServiceRecords>();
  for (auto& service : side.services) {
    auto& own = byService[service.service];
    // More may have arrived since the routes were measured.
    service.totals.requests = 0;
    for (const auto& total : (mixed ? own.overTime : overTime).requestTotals) {
      addTo(service.totals.requests, total.stats.count);
    }
    constexpr double kWorthAQuery = 0.01;
    selector.service = service.service;
    innermost.records.samples = std::move(own.innermost);
    if (!mixed) {
      service.measures = side.measures;
      continue;
    }
    service.measures =
        functionsIn(innermost, own.overTime, unit, source, selector, parameters,
                    service.totals.totalSeconds >= kWorthAQuery * side.totals.totalSeconds);
    noteSubset(subset, service.measures);
  }
}

}  // namespace hotframe
