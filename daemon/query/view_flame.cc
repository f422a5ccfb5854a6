// The call tree by function, in columns.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "daemon/profile/category.h"
#include "daemon/query/diff.h"
#include "daemon/query/diff_measures.h"
#include "daemon/query/diff_selectors.h"
#include "daemon/query/selection.h"
#include "daemon/query/views.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

constexpr std::uint64_t kFlameCallLimit = 1'000'000;

// All the stacks that have the same functions, whatever their lines and tiers.
struct FlameCall {
  std::uint32_t caller = 0;
  std::uint32_t function = 0;
  std::uint32_t firstCallee = 0;
  std::uint32_t sibling = 0;
  std::uint32_t eldestCallee = 0;
  Duration self{};
  Duration total{};
  Duration generated{};  // of the self time, or of the total if there is none
};

class FlameBuilder {
 public:
  FlameBuilder(const Profile& profile, FlameAnswer& answer) : profile_(profile), answer_(answer) {}

  // Returns the weight that 1 stands for in the answer.
  Duration build(std::size_t limit) {
    std::vector<Duration> selfOfStack(profile_.dictionary.stacks.size());
    for (const auto& sample : profile_.records.samples) {
      addTo(selfOfStack[indexOf(sample.stack)], sample.weight);
    }
    mergeStacks(selfOfStack);
    for (const auto& call : calls_) {
      // Nearly always it divides the weight already, and a remainder costs far less.
      if (quantum_ == 0 || call.self.count() % quantum_ != 0) {
        quantum_ = std::gcd(quantum_, call.self.count());
      }
    }
    quantum_ = std::max<std::int64_t>(quantum_, 1);
    walk(heaviestOver(limit));
    return Duration(quantum_);
  }

 private:
  std::uint32_t columnOf(const Function& function) {
    auto& columns = answer_.functions;
    const auto [at, isNew] =
        columns_.try_emplace(identityOf(function), static_cast<std::uint32_t>(columns.name.size()));
    if (isNew) {
      columns.name.push_back(function.name);
      columns.file.push_back(function.file);
      columns.line.push_back(function.firstLine);
      columns.category.emplace_back(nameOf(categoryOf(function, JitTier::kUnknown)));
      columns.self.push_back(0);
      columns.total.push_back(0);
    }
    return at->second;
  }

  void mergeStacks(const std::vector<Duration>& self) {
    const auto& dictionary = profile_.dictionary;
    auto total = self;
    for (auto i = dictionary.stacks.size() - 1; i > 0; --i) {
      addTo(total[indexOf(dictionary.stacks[StackId{i}].caller)], total[i]);
    }
    std::vector<std::optional<std::uint32_t>> columnOfId(dictionary.functions.size());
    std::vector<std::uint32_t> callOf(self.size());
    absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> known;
    calls_.reserve(self.size());
    for (std::uint32_t i = 1; i < self.size(); ++i) {
      if (total[i] == Duration{}) {
        continue;
      }
      const auto& frame = dictionary.stacks[StackId{i}];
      auto& column = columnOfId[indexOf(frame.function)];
      if (!column) {
        column = columnOf(dictionary.functions[frame.function]);
      }
      const auto caller = callOf[indexOf(frame.caller)];
      // Most calls have one callee or none, and the eldest is found without hashing.
      const auto next = static_cast<std::uint32_t>(calls_.size());
      auto& eldest = calls_[caller].eldestCallee;
      eldest = eldest == 0 ? next : eldest;
      callOf[i] = eldest == next || calls_[eldest].function == *column
                      ? eldest
                      : known.try_emplace({caller, *column}, next).first->second;
      if (callOf[i] == next) {
        const auto sibling = std::exchange(calls_[caller].firstCallee, next);
        calls_.push_back({caller, *column, 0, sibling});
      }
      auto& call = calls_[callOf[i]];
      addTo(call.self, self[i]);
      addTo(call.total, total[i]);
    }
    for (std::uint32_t i = 1; i < self.size(); ++i) {
      if (dictionary.stacks[StackId{i}].tier != JitTier::kUnknown) {
        auto& call = calls_[callOf[i]];
        addTo(call.generated, call.self > Duration{} ? self[i] : total[i]);
      }
    }
  }

  // Calls of this weight or less do not fit in the limit.
  Duration heaviestOver(std::size_t limit) const {
    if (limit == 0 || calls_.size() - 1 <= limit) {
      return {};
    }
    std::vector<Duration> totals;
    totals.reserve(calls_.size());
    for (const auto& call : calls_) {
      totals.push_back(call.total);
    }
    std::nth_element(totals.begin(), totals.begin() + limit, totals.end(), std::greater{});
    return totals[limit];
  }

  void write(std::size_t depth, std::uint32_t function, Duration self) {
    answer_.calls.depth.push_back(static_cast<std::uint32_t>(depth));
    answer_.calls.function.push_back(function);
    answer_.calls.self.push_back(self.count() / quantum_);
  }

  // The functions' times include the calls that are too small to list, and recursion counts once.
  void walk(Duration tooSmall) {
    struct Open {
      std::uint32_t call = 0;
      Duration smallCallees{};
    };
    const auto add = [&](std::int64_t& sum, Duration weight) {
      sum += std::min(weight.count() / quantum_, std::numeric_limits<std::int64_t>::max() - sum);
    };
    std::vector<Open> path{{}};
    std::vector<std::uint32_t> openCalls(answer_.functions.name.size());
    while (!path.empty()) {
      auto& outer = calls_[path.back().call];
      const bool outerIsListed = path.size() == 1 || outer.total > tooSmall;
      if (outer.firstCallee == 0) {
        if (outerIsListed && path.back().smallCallees > Duration{}) {
          write(path.size() - 1, columnOf(smallCalls_), path.back().smallCallees);
        }
        if (path.size() > 1) {
          --openCalls[outer.function];
        }
        path.pop_back();
        continue;
      }
      const auto position = outer.firstCallee;
      const auto& call = calls_[position];
      outer.firstCallee = call.sibling;
      add(answer_.functions.self[call.function], call.self);
      if (openCalls[call.function]++ == 0) {
        add(answer_.functions.total[call.function], call.total);
      }
      if (call.total > tooSmall) {
        if (call.generated > (call.self > Duration{} ? call.self : call.total) / 2) {
          answer_.jitCalls.push_back(static_cast<std::uint32_t>(answer_.calls.depth.size()));
        }
        write(path.size() - 1, call.function, call.self);
      } else {
        addTo(path.back().smallCallees, call.total);
        ++answer_.mergedCalls;
      }
      path.push_back({position});
    }
  }

  const Profile& profile_;
  FlameAnswer& answer_;
  const Function smallCalls_{.name = "[small calls]", .kind = FunctionKind::kMarker};
  absl::flat_hash_map<FunctionIdentity, std::uint32_t> columns_;
  std::vector<FlameCall> calls_{FlameCall{}};  // the first is the root
  std::int64_t quantum_ = 0;
};

FlameAnswer flameOfProfile(const Profile& profile, const Unit& unit, std::size_t limit) {
  FlameAnswer answer{{}, unit.name};
  answer.quantum = unit.amount(FlameBuilder(profile, answer).build(limit));
  answer.lostSeconds = toSeconds(profile.lostTime());
  answer.samples = profile.ticks();
  for (const auto& total : profile.records.requestTotals) {
    addTo(answer.requests, total.stats.count);
  }
  return answer;
}

}  // namespace

FlameAnswer flame(const Source& source, const Parameters& parameters) {
  const auto selector = parseSelector(parameters);
  const auto limit = parameters.parse("limit", parseCount).value_or(kFlameCallLimit);
  const auto selection = source.aggregate(selector, {.stacks = true});
  auto answer = flameOfProfile(selection.profile, source.unit(), limit);
  answer.partial = selection.partial;
  answer.note =
      answer.calls.depth.empty() ? explainNoSamples(source, selector) : caveatsOf(source, selector);
  return answer;
}

FlameDiff flameDiff(const Source& source, const Parameters& parameters) {
  auto everyRow = parameters;
  everyRow.add("noise", "1");
  everyRow.add("limit", "0");
  const auto changes = diff(source, everyRow);
  const std::array sides{&changes.base, &changes.next};
  FlameDiff answer{toJson(changes)};
  for (const int i : {0, 1}) {
    // A diff reads only the innermost frames, so the whole stacks are a question of their own.
    const auto profile =
        comparedStacks(source, sideParameters(parameters, sides[i]->selector), *sides[i]);
    answer.flames[i] = flameOfProfile(profile, source.unit(), kFlameCallLimit / 2);
    if (const auto whole = source.unit().amount(profile.sampledTime()); whole > 0) {
      answer.flames[i].quantum *= sides[i]->comparedSeconds / whole;
    }
  }
  return answer;
}

}  // namespace hotframe
