// The call tree by function, in columns.
#include <algorithm>
#include <numeric>

#include "daemon/profile/call_tree.h"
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

class FlameBuilder {
 public:
  FlameBuilder(const Profile& profile, FlameAnswer& answer)
      : functions_(profile.dictionary.functions),
        answer_(answer),
        tree_(CallTree::byIdentity(profile)),
        columns_(functions_.size()) {}

  // Returns the weight that 1 stands for in the answer.
  Amount build(std::size_t limit) {
    const auto& nodes = tree_.nodes;
    for (std::size_t i = 1; i < nodes.size(); ++i) {
      // Nearly always it divides the weight already, and a remainder costs far less.
      if (quantum_ == 0 || nodes[i].self.count() % quantum_ != 0) {
        quantum_ = std::gcd(quantum_, nodes[i].self.count());
      }
    }
    quantum_ = std::max<std::int64_t>(quantum_, 1);
    writeFunctions();
    // The root is a node, but no call.
    writeCalls(limit == 0 ? Amount{} : tree_.heaviestOver(std::min(limit, nodes.size()) + 1));
    return Amount(quantum_);
  }

 private:
  std::uint32_t addColumn(const Function& function) {
    auto& columns = answer_.functions;
    columns.name.push_back(function.name);
    columns.file.push_back(function.file);
    columns.line.push_back(function.firstLine);
    columns.category.emplace_back(nameOf(categoryOf(function, JitTier::kUnknown)));
    columns.self.push_back(0);
    columns.total.push_back(0);
    return static_cast<std::uint32_t>(columns.name.size() - 1);
  }

  // Their times include the calls that are too small to list.
  void writeFunctions() {
    const auto& nodes = tree_.nodes;
    const auto add = [&](std::int64_t& sum, Amount weight) {
      sum += std::min(weight.count() / quantum_, std::numeric_limits<std::int64_t>::max() - sum);
    };
    const auto outermost = outermostNodes(
        nodes.size(), [&](std::uint32_t i) { return nodes[i].parent; }, functions_.size(),
        [&](std::uint32_t i) { return nodes[i].function; });
    for (std::size_t i = 1; i < nodes.size(); ++i) {
      const auto& function = functions_[FunctionId{nodes[i].function}];
      auto& column = columns_[nodes[i].function];
      column = column ? *column : addColumn(function);
      add(answer_.functions.self[*column], nodes[i].self);
      add(answer_.functions.total[*column], outermost[i] ? nodes[i].total : Amount{});
      // Another tool's file may have a function of that name already.
      if (identityOf(function) == identityOf(smallCalls_)) {
        smallColumn_ = column;
      }
    }
  }

  void write(std::uint32_t column, Amount self) {
    answer_.calls.depth.push_back(static_cast<std::uint32_t>(smallCallees_.size() - 1));
    answer_.calls.function.push_back(column);
    answer_.calls.self.push_back(self.count() / quantum_);
  }

  void leaveCall() {
    if (smallCallees_.back() > Amount{}) {
      smallColumn_ = smallColumn_ ? *smallColumn_ : addColumn(smallCalls_);
      write(*smallColumn_, smallCallees_.back());
    }
    smallCallees_.pop_back();
  }

  void writeCalls(Amount tooSmall) {
    const auto& nodes = tree_.nodes;
    const auto enter = [&](std::uint32_t i) {
      const auto& call = nodes[i];
      if (call.total <= tooSmall) {
        addTo(smallCallees_.back(), call.total);
        return false;
      }
      if (call.self > Amount{} ? call.generatedSelf > call.self / 2
                               : call.generated > call.total / 2) {
        answer_.jitCalls.push_back(static_cast<std::uint32_t>(answer_.calls.depth.size()));
      }
      write(columns_[call.function].value_or(0), call.self);
      smallCallees_.emplace_back();
      --answer_.mergedCalls;
      return true;
    };
    answer_.mergedCalls = nodes.size() - 1;
    smallCallees_.emplace_back();
    walkTree(
        nodes.size(), [&](std::uint32_t i) { return nodes[i].parent; }, enter,
        [&](std::uint32_t /*node*/) { leaveCall(); },
        [&](std::uint32_t place) { return static_cast<std::uint32_t>(nodes.size() - place); });
    leaveCall();
  }

  const Table<FunctionId, Function>& functions_;
  FlameAnswer& answer_;
  const CallTree tree_;
  const Function smallCalls_{.name = "[small calls]", .kind = FunctionKind::kMarker};
  std::vector<std::optional<std::uint32_t>> columns_;  // by FunctionId
  std::optional<std::uint32_t> smallColumn_;
  std::vector<Amount> smallCallees_;  // of each call that is open, from the root on
  std::int64_t quantum_ = 0;
};

FlameAnswer flameOfProfile(const Profile& profile, const Unit& unit, std::size_t limit) {
  FlameAnswer answer{{}, unit.name};
  answer.quantum = unit.amount(FlameBuilder(profile, answer).build(limit));
  answer.lostSeconds = unit.amount(profile.lost());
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
  auto answer = flameOfProfile(selection.profile, source.unit(selector), limit);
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
    const auto asked = sideParameters(parameters, sides[i]->selector);
    const auto unit = source.unit(parseSelector(asked));
    const auto profile = comparedStacks(source, asked, *sides[i]);
    answer.flames[i] = flameOfProfile(profile, unit, kFlameCallLimit / 2);
    if (const auto whole = unit.amount(profile.sampled()); whole > 0) {
      answer.flames[i].quantum *= sides[i]->comparedSeconds / whole;
    }
  }
  return answer;
}

}  // namespace hotframe
