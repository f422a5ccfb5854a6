#include "daemon/fleet/push_parts.h"

#include <map>

#include "daemon/formats/otlp_fields.h"
#include "daemon/formats/pyroscope.h"
#include "daemon/profile/absence.h"
#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"
#include "daemon/query/selection.h"

namespace hotframe {
namespace {

void addLossesAsSamples(Profile& profile) {
  auto& [names, records] = profile;
  const auto lost = names.stacks.add(
      {{}, names.functions.add({.name = kLostFrame, .kind = FunctionKind::kMarker})});
  for (const auto& loss : records.losses) {
    if (loss.weight > Amount{} && names.contexts[loss.context].measure != absenceMeasure()) {
      records.samples.push_back(
          Sample{loss.time, loss.context, lost, {}, ThreadState::kBlocked, loss.weight});
    }
  }
}

// A request's steps are a part of the samples. That part gets a context of its own, so the sum
// stays.
void linkTraces(Profile& profile) {
  auto& [names, records] = profile;
  std::erase_if(records.requests, [](const Request& request) { return request.traceId.empty(); });
  if (records.requests.empty()) {
    return;
  }
  keepSampledSteps(profile, false);
  std::map<std::tuple<ContextId, StackId, ThreadState>, Sample*> samples;
  for (auto& sample : records.samples) {
    auto& newest = samples[{sample.context, sample.stack, sample.state}];
    newest = newest == nullptr || sample.time > newest->time ? &sample : newest;
  }
  Tally linked;
  for (const auto& request : records.requests) {
    auto context = names.contexts[request.context];
    context.setLabel(otlp::kTraceLabel, request.traceId);
    context.setLabel(otlp::kSpanLabel, request.spanId);
    const auto own = names.contexts.add(std::move(context));
    for (const auto& step : request.steps) {
      const auto found = samples.find({request.context, step.stack, step.state});
      if (found == samples.end() ||
          std::min<Amount>(found->second->weight, step.weight) <= Amount{}) {
        continue;
      }
      auto& all = *found->second;
      const auto weight = std::min<Amount>(all.weight, step.weight);
      const auto ticks = std::min<std::uint64_t>(
          all.ticks, scaled(Amount(all.ticks), weight.real() / all.weight.real()).count());
      all.weight = all.weight - weight;
      all.ticks -= ticks;
      linked.add(Sample{all.time, own, step.stack, {}, step.state, weight, ticks});
    }
  }
  std::erase_if(records.samples, [](const Sample& sample) {
    return sample.weight == Amount{} && sample.ticks == 0;
  });
  std::ranges::copy(linked.take().samples, std::back_inserter(records.samples));
}

// Receivers add profiles up. That is right for a level only as it is stored: times its seconds.
Unit pushedUnitOf(const Measure& measure) {
  return Unit::of(
      measure.isLevel ? Measure{measure.name + "_seconds", Measure::Of::kCount} : measure, {});
}

}  // namespace

std::vector<Excerpt> pushedProfilesOf(Profile segment, bool joinsMemory) {
  pyroscope::fitContexts(segment.dictionary);
  addLossesAsSamples(segment);
  using Group = std::tuple<std::string, Measure, Second>;
  const auto groupOf = [&, allocated =
                               Measure{"allocated", Measure::Of::kBytes}](const Sample& sample) {
    const auto& context = segment.dictionary.contexts[sample.context];
    const bool joins = joinsMemory && context.measure.name == memoryMeasure(allocated.name)->blocks;
    return Group(context.service, joins ? allocated : context.measure, sample.time);
  };

  // A profile has one date, and a receiver refuses what is old. So only samples of one window are
  // added up. Windows are counted back from the newest sample.
  constexpr std::chrono::seconds kWindow{15};
  Period whole;
  for (const auto& sample : segment.records.samples) {
    whole.include(sample.time);
  }
  std::map<Group, Period> periods;
  Tally sums;
  for (auto sample : segment.records.samples) {
    const auto time = sample.time;
    sample.time += (whole.last - time) % kWindow;
    sample.opcode = {};
    periods[groupOf(sample)].include(time);
    sums.add(sample);
  }
  segment.records.samples = sums.take().samples;
  linkTraces(segment);

  std::map<Group, std::vector<Sample>> groups;
  for (const auto& sample : segment.records.samples) {
    groups[groupOf(sample)].emplace_back(sample).time = {};
  }
  std::vector<Excerpt> profiles;
  profiles.reserve(groups.size());
  for (auto& [group, samples] : groups) {
    const auto& period = periods.at(group);
    profiles.push_back({.profile = extract(segment.dictionary, {.samples = std::move(samples)}),
                        .unit = pushedUnitOf(std::get<Measure>(group)),
                        .start = period.first,
                        .length = period.last - period.first + std::chrono::seconds(1)});
  }
  return profiles;
}

std::array<Excerpt, 2> halvesOf(const Excerpt& whole) {
  const auto& samples = whole.profile.records.samples;
  const auto part = [&](auto first, auto end) {
    return Excerpt{.profile = extract(whole.profile.dictionary, {.samples = {first, end}}),
                   .unit = whole.unit,
                   .start = whole.start,
                   .length = whole.length};
  };
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  return {part(samples.begin(), middle), part(middle, samples.end())};
}

}  // namespace hotframe
