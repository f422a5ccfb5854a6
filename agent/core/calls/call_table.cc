#include "agent/core/calls/call_table.h"

#include <algorithm>

namespace hotframe::agent {

void CallTable::addUnnamed(CallKind kind, const ring::CallTotals& more) noexcept {
  ring::CallTotals& totals = memory_.unnamed[static_cast<std::size_t>(kind)];
  std::atomic_ref(totals.calls).fetch_add(more.calls);
  std::atomic_ref(totals.failed).fetch_add(more.failed);
  std::atomic_ref(totals.time).fetch_add(more.time);
}

ring::CallTotals CallTable::takeUnnamed(CallKind kind) noexcept {
  ring::CallTotals& totals = memory_.unnamed[static_cast<std::size_t>(kind)];
  return {std::atomic_ref(totals.calls).exchange(0), std::atomic_ref(totals.failed).exchange(0),
          std::atomic_ref(totals.time).exchange(0)};
}

bool CallTable::hasUnnamed() const noexcept {
  return std::ranges::any_of(memory_.unnamed, [](ring::CallTotals& totals) {
    return std::atomic_ref(totals.calls).load() != 0 ||
           std::atomic_ref(totals.failed).load() != 0 || std::atomic_ref(totals.time).load() != 0;
  });
}

}  // namespace hotframe::agent
