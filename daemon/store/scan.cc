#include "daemon/store/scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/profile/totals.h"
#include "daemon/store/segment.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

bool isSlower(const Request& a, const Request& b) {
  return std::tie(b.wall, a.start, a.id) < std::tie(a.wall, b.start, b.id);
}

}  // namespace

void Scan::read(std::string_view segment) {
  try {
    add(decodeSegment(segment).profile);
  } catch (const DamagedError&) {
    partial_ = true;
  }
}

void Scan::add(const Profile& profile) {
  useNames(profile.dictionary);
  addRecords(profile.records);
}

void Scan::useNames(const Dictionary& names) {
  names_ = &names;
  matcher_ = std::make_unique<Matcher>(selector_, names);
  importer_ = std::make_unique<Importer>(names, interner_);
}

void Scan::useStacks() {
  matcher_->useStacks(names_->stacks);
  importer_->forgetStacks();
}

void Scan::setRange(Second since, Second until) {
  selector_.since = since;
  selector_.until = until;
}

void Scan::limitMemory(std::size_t recordBytes) const {
  if (interner_.bytes() + recordBytes > maxBytes_) {
    throw QueryLimitError(fmt::format(
        "the query needs more than {} of memory: narrow it with --since, --service or --route",
        formatSize(maxBytes_)));
  }
}

Second AggregateScan::grouped(Second time) const {
  return grouping_.step.count() > 0 ? time - time.time_since_epoch() % grouping_.step : Second{};
}

template <typename Record>
void AggregateScan::addGrouped(Record record) {
  record.time = grouped(record.time);
  record.context = grouping_.contexts ? (*importer_)(record.context) : ContextId{};
  tally_.add(record);
}

void AggregateScan::addRecords(const Records& records) {
  const auto addMatching = [&](const auto& list) {
    for (const auto& record : list) {
      if (matcher_->matches(record.time, record.context)) {
        addGrouped(record);
      }
    }
  };
  addSamples(records.samples);
  for (const auto& loss : records.losses) {
    if (matcher_->weighs(loss.time, loss.context)) {
      addGrouped(loss);
    }
  }
  addMatching(records.requestTotals);
  if (grouping_.speeds) {
    addMatching(records.speeds);
  }
  limitMemory(tally_.bytes());
}

void AggregateScan::addSamples(const std::vector<Sample>& samples) {
  // Neighbours often have one stack.
  std::pair<StackId, StackId> last{};
  for (auto sample : samples) {
    if (!matcher_->weighs(sample.time, sample.context) ||
        !matcher_->matches(sample.stack, sample.state)) {
      continue;
    }
    const bool whole = grouping_.stacks && grouping_.innermost == 0;
    if (grouping_.stacks && sample.stack != last.first) {
      last = {sample.stack, whole ? (*importer_)(sample.stack) : importInnermost(sample.stack)};
    }
    sample.stack = last.second;
    sample.opcode = whole ? (*importer_)(sample.opcode) : OpcodeId{};
    addGrouped(sample);
  }
}

void AggregateScan::choose(StackedSamples& block) {
  matcher_->useStacks(block.stacks);
  const auto dropped = std::erase_if(block.samples, [&](const Sample& sample) {
    return !matcher_->weighs(sample.time, sample.context) ||
           !matcher_->matches(sample.stack, sample.state);
  });
  for (auto& sample : block.samples) {
    sample.time = grouped(sample.time);
    sample.context = grouping_.contexts ? sample.context : ContextId{};
  }
  if (dropped > 0) {
    dropUnusedStacks(block);
    block.samples.shrink_to_fit();
  }
}

void AggregateScan::addChosen(const std::vector<Sample>& samples) {
  constexpr std::size_t kCheckEvery = 65'536;
  importer_->forgetStacks();
  for (std::size_t done = 0; auto sample : samples) {
    sample.stack = (*importer_)(sample.stack);
    sample.opcode = (*importer_)(sample.opcode);
    addGrouped(sample);
    if (++done % kCheckEvery == 0 || done == samples.size()) {
      limitMemory(tally_.bytes());
    }
  }
}

StackId AggregateScan::importInnermost(StackId stack) {
  for (auto left = grouping_.innermost; stack != StackId{} && left > 0;
       stack = names_->stacks[stack].caller) {
    innermost_.push_back((*importer_)(names_->stacks[stack].function));
    const auto kind = names_->leaf(stack).kind;
    left -= kind == FunctionKind::kUser || kind == FunctionKind::kScript ? 1 : 0;
  }
  StackId imported{};
  for (; !innermost_.empty(); innermost_.pop_back()) {
    imported = interner_.intern(Frame{imported, innermost_.back()});
  }
  return imported;
}

Selection AggregateScan::finish() { return {{interner_.take(), tally_.take()}, partial_}; }

void FunctionScan::useNames(const Dictionary& names) {
  AggregateScan::useNames(names);
  namesakes_.clear();
  pending_ = FunctionSums(names.functions.size());
}

void FunctionScan::endBlocks() {
  for (const auto& [function, self, total] : pending_.take()) {
    const auto id = (*importer_)(function);
    if (indexOf(id) >= times_.size()) {
      times_.resize(indexOf(id) + 1);
    }
    auto& time = times_[indexOf(id)];
    time.function = id;
    addTo(time.self, self);
    addTo(time.total, total);
  }
}

void FunctionScan::addBlock(const FunctionBlock& block) {
  for (const auto& group : block.groups) {
    if (selector_.covers(group.time) && selector_.state.value_or(group.state) == group.state) {
      for (const auto& [function, self, total] : group.functions) {
        pending_.add(function, self, total);
      }
    }
  }
}

void FunctionScan::addSamples(const std::vector<Sample>& samples) {
  const auto& stacks = names_->stacks;
  std::vector<Amount> weights(samples.empty() ? 0 : stacks.size());
  std::array<std::optional<Sample>, kStateNames.size()> byState;
  bool anyStack = false;
  for (const auto& sample : samples) {
    if (matcher_->weighs(sample.time, sample.context) &&
        matcher_->matches(sample.stack, sample.state)) {
      anyStack |= sample.stack != StackId{};
      addTo(weights[indexOf(sample.stack)], sample.weight);
      auto& sum = byState[indexOf(sample.state)];
      if (!sum) {
        sum = Sample{.state = sample.state};
      }
      sum->add(sample);
    }
  }
  for (const auto& sum : byState) {
    if (sum) {
      tally_.add(*sum);
    }
  }
  if (!anyStack) {
    return;
  }
  if (namesakes_.empty()) {
    namesakes_ = namesakesOf(names_->functions);
  }
  const auto outermost = outermostCalls(stacks, namesakes_);
  std::vector<Amount> below(stacks.size());
  for (auto i = stacks.size() - 1; i > 0; --i) {
    addTo(below[i], weights[i]);
    if (below[i] != Amount{}) {
      const auto& frame = stacks[StackId{i}];
      pending_.add(frame.function, weights[i], outermost[i] ? below[i] : Amount{});
      addTo(below[indexOf(frame.caller)], below[i]);
    }
  }
  endBlocks();
}

FunctionTimes FunctionScan::finishTimes() {
  std::erase_if(times_, [](const FunctionTime& time) {
    return time.self == Amount{} && time.total == Amount{};
  });
  return {finish(), std::move(times_)};
}

FunctionTimes Source::functionTimes(const Selector& selector) const {
  auto [profile, partial] = aggregate(selector, {.stacks = true});
  const auto context = profile.dictionary.contexts.add({});
  const auto place = [&](auto& records) {
    for (auto& record : records) {
      record.context = context;
    }
  };
  place(profile.records.samples);
  place(profile.records.losses);
  place(profile.records.requestTotals);
  FunctionScan scan({});
  scan.add(profile);
  auto times = scan.finishTimes();
  times.partial = partial;
  return times;
}

Duration RequestScan::threshold() const {
  return requests_.size() < search_.limit ? search_.slowerThan
         : requests_.empty()              ? Duration::max()
                                          : requests_.front().wall;
}

void RequestScan::addRecords(const Records& records) {
  for (const auto& found : records.requests) {
    if (found.wall < threshold() || (search_.id && found.id != *search_.id) ||
        !matcher_->matches(found)) {
      continue;
    }
    auto& request = requests_.emplace_back(found);
    if (!search_.timelines) {
      request.steps = std::vector<Step>();
    }
    request.context = (*importer_)(request.context);
    importer_->rewrite(request.steps);
    steps_ += request.steps.size();
    std::push_heap(requests_.begin(), requests_.end(), isSlower);
    if (requests_.size() > search_.limit) {
      std::pop_heap(requests_.begin(), requests_.end(), isSlower);
      steps_ -= requests_.back().steps.size();
      requests_.pop_back();
    }
  }
  limitMemory(requests_.size() * 2 * sizeof(Request) + steps_ * sizeof(Step));
}

Selection RequestScan::finish() {
  std::sort_heap(requests_.begin(), requests_.end(), isSlower);
  return {{interner_.take(), {.requests = std::move(requests_)}}, partial_};
}

}  // namespace hotframe
