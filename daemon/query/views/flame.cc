// The call tree by function, in columns.
#include <algorithm>
#include <numeric>

#include "daemon/profile/category.h"
#include "daemon/query/code/found_tree.h"
#include "daemon/query/diff/diff.h"
#include "daemon/query/diff/selectors.h"
#include "daemon/query/diff/sides.h"
#include "daemon/query/selection.h"
#include "daemon/query/views/views.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

class FlameBuilder {
 public:
  FlameBuilder(const FoundTree& found, FlameAnswer& answer)
      : functions_(found.profile.dictionary.functions),
        crown_(found.crown),
        nodes_(crown_.tree.nodes),
        answer_(answer),
        columns_(functions_.size()) {}

  // Returns the weight that 1 stands for in the answer.
  Amount build(std::size_t limit) {
    for (const auto& node : std::span(nodes_).subspan(1)) {
      divide(node.self);
      divide(node.total);
    }
    for (const auto& row : crown_.functions) {
      divide(row.self);
      divide(row.total);
    }
    // The answer's numbers have 64 bits. What that rounds away is less than a double can show.
    for (quantum_ = std::max<Int128>(quantum_, 1);
         nodes_[0].total.exact() / quantum_ > INT64_MAX;) {
      quantum_ *= 10;
    }
    writeFunctions();
    // The root is a node, but no call.
    const auto over =
        limit == 0 ? Amount{} : crown_.tree.heaviestOver(std::min(limit, nodes_.size()) + 1);
    writeCalls(std::max(over, crown_.cut / 5));
    answer_.missingAtMost = std::max(over, crown_.cut).real() / Amount(quantum_).real();
    return Amount(quantum_);
  }

 private:
  // Makes the quantum a divisor of the weight, as Euclid did. Nearly always it is one already.
  void divide(Amount weight) {
    for (auto rest = quantum_ == 0 ? weight.exact() : weight.exact() % quantum_; rest != 0;) {
      rest = std::exchange(quantum_, rest) % rest;
    }
  }
  std::int64_t inQuanta(Amount weight) const { return Amount(weight.exact() / quantum_).count(); }

  std::uint32_t addColumn(const Function& function, const CodeRow& sums = {}) {
    auto& columns = answer_.functions;
    columns.name.push_back(function.name);
    columns.file.push_back(function.file);
    columns.line.push_back(function.firstLine);
    columns.category.emplace_back(nameOf(categoryOf(function, JitTier::kUnknown)));
    columns.package.emplace_back(function.file.empty() ? "" : packageOf(function));
    columns.self.push_back(inQuanta(sums.self));
    columns.total.push_back(inQuanta(sums.total));
    return static_cast<std::uint32_t>(columns.name.size() - 1);
  }

  // Their times include the calls that are too small to list. Their order does not depend on which
  // thread read what.
  void writeFunctions() {
    auto rows = crown_.functions;
    std::ranges::sort(rows, {}, [&](const CodeRow& row) {
      return std::tuple(-row.total, identityOf(functions_[row.function]));
    });
    for (const auto& row : rows) {
      const auto column = columns_[indexOf(row.function)] =
          addColumn(functions_[row.function], row);
      // Another tool's file may have a function of that name already.
      if (identityOf(functions_[row.function]) == identityOf(smallCalls_)) {
        smallColumn_ = column;
      }
    }
  }

  void write(std::uint32_t column, Amount self) {
    answer_.calls.depth.push_back(depth_);
    answer_.calls.function.push_back(column);
    answer_.calls.self.push_back(inQuanta(self));
  }

  void writeCalls(Amount tooSmall) {
    const auto cutOff = crown_.tree.cutOff(tooSmall);
    const auto leave = [&](std::uint32_t i) {
      if (cutOff[i] > Amount{}) {
        smallColumn_ = smallColumn_ ? *smallColumn_ : addColumn(smallCalls_);
        write(*smallColumn_, cutOff[i]);
      }
      --depth_;
    };
    const auto enter = [&](std::uint32_t i) {
      const auto& call = nodes_[i];
      if (call.total <= tooSmall) {
        return false;
      }
      if (call.isGenerated()) {
        answer_.jitCalls.push_back(static_cast<std::uint32_t>(answer_.calls.depth.size()));
      }
      write(columns_[call.function], call.self);
      ++depth_;
      --answer_.mergedCalls;
      return true;
    };
    std::vector<std::uint32_t> order(nodes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order.begin() + 1, order.end(), {},
                      [&](auto i) { return columns_[nodes_[i].function]; });
    answer_.mergedCalls = nodes_.size() - 1;
    walkTree(
        nodes_.size(), [&](std::uint32_t i) { return nodes_[i].parent; }, enter, leave,
        [&](std::uint32_t place) { return order[place]; });
    leave(0);
  }

  const Table<FunctionId, Function>& functions_;
  const Crown& crown_;
  const std::vector<CallTree::Node>& nodes_;
  FlameAnswer& answer_;
  const Function smallCalls_{.name = CallTree::kSmallCalls, .kind = FunctionKind::kMarker};
  std::vector<std::uint32_t> columns_;  // by FunctionId
  std::optional<std::uint32_t> smallColumn_;
  std::uint32_t depth_ = 0;
  Int128 quantum_ = 0;
};

FlameAnswer flameOfTree(const FoundTree& found, const Unit& unit, std::size_t limit) {
  const auto& profile = found.profile;
  FlameAnswer answer{{found.partial}, unit.name};
  answer.quantum = unit.amount(FlameBuilder(found, answer).build(limit));
  answer.isCut = found.crown.cut > Amount{};
  answer.lostSeconds = unit.amount(profile.lost());
  answer.samples = profile.ticks();
  for (const auto& total : profile.records.requestTotals) {
    addTo(answer.requests, total.stats.count);
  }
  return answer;
}

// An open range ends with the present second, as it does for the daemon's store.
Second endOf(const Selector& selector) {
  return selector.until == Second::max() ? currentSecond() + std::chrono::seconds(1)
                                         : selector.until;
}

void setRange(FlameAnswer& answer, Second since, Second until) {
  if (since != Second::min()) {
    answer.since = toUnixTime(since);
  }
  answer.until = toUnixTime(until);
}

}  // namespace

FlameAnswer flame(const Source& source, const Parameters& parameters) {
  const auto selector = parseSelector(parameters);
  const auto until = endOf(selector);
  const auto limit = parameters.parse("limit", parseCount);
  TreeShape shape{.under = parameters.all("under")};
  // Whoever names a limit gets that many calls, however small.
  if (limit) {
    shape.wholeUpTo = SIZE_MAX;
  }
  auto answer =
      flameOfTree(findTree(source, selector, shape), source.unit(selector), limit.value_or(0));
  setRange(answer, selector.since, until);
  answer.note =
      answer.calls.depth.empty() ? explainNoSamples(source, selector) : caveatsOf(source, selector);
  return answer;
}

FlameDiff flameDiff(const AskedSource& source, const Parameters& parameters) {
  auto everyRow = parameters;
  everyRow.add("noise", "1");
  everyRow.add("limit", "0");
  auto changes = diff(source, everyRow);
  const std::array sides{&changes.base, &changes.next};
  FlameDiff answer;
  for (const int i : {0, 1}) {
    // A diff reads only the innermost frames, so the whole stacks are a question of their own.
    const auto asked = sideParameters(parameters, sides[i]->selector);
    const auto selector = parseSelector(asked);
    const auto until = endOf(selector);
    const auto unit = source.unit(selector);
    const auto found =
        findTree(source, selector, {.factorOf = comparedFactors(source, asked, *sides[i])});
    answer.flames[i] = flameOfTree(found, unit, 0);
    setRange(answer.flames[i], selector.since, until);
    if (const auto whole = unit.amount(found.crown.tree.nodes[0].total); whole > 0) {
      answer.flames[i].quantum *= sides[i]->comparedSeconds / whole;
    }
  }
  source.qualify(changes);
  answer.diff = toJson(std::move(changes));
  return answer;
}

}  // namespace hotframe
