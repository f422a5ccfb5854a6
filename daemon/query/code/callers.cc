// Who calls one function, and whom it calls.
#include "daemon/profile/projections/code_sums.h"
#include "daemon/query/code/chosen_function.h"
#include "daemon/query/code/weights.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"

namespace hotframe {
namespace {

// `own` is the end of a call at which the chosen function is, and `other` the other end.
std::vector<FunctionRow> neighboursOf(const CodeSums& sums, FunctionId CodeRow::*own,
                                      FunctionId CodeRow::*other, const Unit& unit) {
  std::map<FunctionIdentity, std::map<std::uint32_t, Amount>> linesByNeighbour;
  for (const auto& row : sums.rows()) {
    if (row.direct > Amount{} && sums.isOnly(row.*own)) {
      addTo(linesByNeighbour[identityOf(sums.dictionary().functions[row.*other])][row.line],
            row.direct);
    }
  }
  std::vector<FunctionRow> rows;
  rows.reserve(linesByNeighbour.size());
  for (const auto& [key, lines] : linesByNeighbour) {
    Amount total;
    for (const auto& [line, weight] : lines) {
      addTo(total, weight);
    }
    rows.push_back({std::string(std::get<0>(key)), std::string(std::get<1>(key)), heaviest(lines),
                    unit.amount(total)});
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
  CodeSums sums(CodeSums::By::kCall, &chosen->function);
  answer.partial = source.project(chosen->selector, sums).partial || answer.partial;
  answer.callers = neighboursOf(sums, &CodeRow::callee, &CodeRow::function, chosen->unit);
  answer.callees = neighboursOf(sums, &CodeRow::function, &CodeRow::callee, chosen->unit);
  answer.callerCount = answer.callers.size();
  answer.calleeCount = answer.callees.size();
  answer.callers.resize(std::min(limit, answer.callers.size()));
  answer.callees.resize(std::min(limit, answer.callees.size()));
  return answer;
}

}  // namespace hotframe
