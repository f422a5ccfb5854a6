// Who calls one function, and whom it calls.
#include "daemon/query/chosen_function.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/query/stack_tree.h"
#include "daemon/query/weights.h"

namespace hotframe {
namespace {

enum class Direction { kCallers, kCallees };

std::vector<FunctionRow> neighboursOf(const Dictionary& dictionary,
                                      const std::vector<Amount>& inclusive,
                                      const std::vector<bool>& isChosen, Direction direction,
                                      const Unit& unit) {
  struct Neighbour {
    std::uint32_t row = 0;
    std::map<std::uint32_t, Amount> lines;
  };
  std::map<FunctionIdentity, Neighbour> neighbours;
  std::vector<std::uint32_t> rowOf(inclusive.size());  // of the call that made each stack
  for (std::uint32_t i = 1; i < rowOf.size(); ++i) {
    const auto& callee = dictionary.stacks[StackId{i}];
    const auto& caller = dictionary.stacks[callee.caller];
    const auto& own = direction == Direction::kCallers ? callee : caller;
    const auto& other = direction == Direction::kCallers ? caller : callee;
    if (callee.caller != StackId{} && isChosen[indexOf(own.function)]) {
      const auto& function = dictionary.functions[other.function];
      auto& neighbour = neighbours[identityOf(function)];
      neighbour.row =
          neighbour.row != 0 ? neighbour.row : static_cast<std::uint32_t>(neighbours.size());
      rowOf[i] = neighbour.row;
      addTo(neighbour.lines[caller.line], inclusive[i]);
    }
  }
  const auto totals = totalsByRow(dictionary, rowOf, inclusive, neighbours.size() + 1);
  std::vector<FunctionRow> rows;
  rows.reserve(neighbours.size());
  for (const auto& [key, neighbour] : neighbours) {
    rows.push_back({std::string(std::get<0>(key)), std::string(std::get<1>(key)),
                    heaviest(neighbour.lines), unit.amount(totals[neighbour.row])});
  }
  sortLargestFirst(rows);
  return rows;
}

}  // namespace

CallersAnswer callers(const Source& source, const Parameters& parameters) {
  const auto limit = parseLimit(parameters);
  CallersAnswer answer;
  const auto chosen = chooseFunction(source, parameters, answer);
  if (!chosen) {
    return answer;
  }
  const auto [profile, partial] = source.aggregate(chosen->selector, {.stacks = true});
  const auto& dictionary = profile.dictionary;
  const auto isChosen = chosen->in(dictionary);
  const auto inclusive = inclusiveWeights(profile);
  answer.partial = answer.partial || partial;
  answer.callers = neighboursOf(dictionary, inclusive, isChosen, Direction::kCallers,
                                source.unit(chosen->selector));
  answer.callees = neighboursOf(dictionary, inclusive, isChosen, Direction::kCallees,
                                source.unit(chosen->selector));
  answer.callerCount = answer.callers.size();
  answer.calleeCount = answer.callees.size();
  answer.callers.resize(std::min(limit, answer.callers.size()));
  answer.callees.resize(std::min(limit, answer.callees.size()));
  return answer;
}

}  // namespace hotframe
