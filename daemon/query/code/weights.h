// Weights by name or line, and their order.
#pragma once

#include <algorithm>

#include "daemon/profile/projections/projection.h"
#include "daemon/query/answers.h"

namespace hotframe {

using WeightsByName = std::map<std::string_view, Amount>;

// Notes which opcode or built-in function the row's self weight is of.
inline void addPart(const CodeRow& row, const Dictionary& names, WeightsByName& opcodes,
                    WeightsByName& inside) {
  if (row.self > Amount{} && row.callee != FunctionId{}) {
    addTo(inside[names.functions[row.callee].name], row.self);
  } else if (row.opcode != OpcodeId{}) {
    addTo(opcodes[names.opcodes[row.opcode]], row.self);
  }
}

// An empty key if there are none.
template <typename Key>
Key heaviest(const std::map<Key, Amount>& weights) {
  const auto found = std::max_element(weights.begin(), weights.end(),
                                      [](auto& a, auto& b) { return a.second < b.second; });
  return found == weights.end() ? Key{} : found->first;
}

inline std::vector<Callee> largestFirst(const WeightsByName& weights, const Unit& unit) {
  std::vector<Callee> list;
  for (const auto& [name, weight] : weights) {
    list.push_back({std::string(name), unit.amount(weight)});
  }
  std::stable_sort(list.begin(), list.end(),
                   [](const Callee& a, const Callee& b) { return a.selfSeconds > b.selfSeconds; });
  return list;
}

}  // namespace hotframe
