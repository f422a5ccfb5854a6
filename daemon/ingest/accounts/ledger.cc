#include "daemon/ingest/accounts/ledger.h"

#include <algorithm>

namespace hotframe {

Account Ledger::accountOf(const AgentKey& agent) const {
  const auto found = accounts_.find(agent);
  return found == accounts_.end() ? Account{} : found->second;
}

bool Ledger::remembers(const AgentKey& agent, Second sentAt, Second now) const {
  return accounts_.contains(agent) || (sentAt > now - kExpiry && sentAt > crowdedOutUntil_);
}

void Ledger::credit(const AgentKey& agent, Duration weight, std::uint64_t requests, Second now) {
  changed_.insert(agent);
  auto& account = accounts_[agent];
  addTo(account.received, weight);
  account.requests = account.requests.value_or(0);
  addTo(*account.requests, requests);
  account.updated = now;
}

void Ledger::forget(const AgentKey& agent) {
  if (accounts_.erase(agent) > 0) {
    changed_.insert(agent);
  }
}

void Ledger::expire(Second now) {
  if (accounts_.size() > kMaxAccounts) {
    std::vector<Second> times;
    times.reserve(accounts_.size());
    for (const auto& [agent, account] : accounts_) {
      times.push_back(account.updated);
    }
    const auto newestToGo = times.end() - kMaxAccounts - 1;
    std::nth_element(times.begin(), newestToGo, times.end());
    crowdedOutUntil_ = *newestToGo;
  }
  const auto horizon = std::max<Second>(now - kExpiry, crowdedOutUntil_);
  std::erase_if(accounts_, [&](const auto& entry) {
    const bool expired = entry.second.updated <= horizon;
    if (expired) {
      changed_.insert(entry.first);
    }
    return expired;
  });
}

AccountChanges Ledger::takeChanges() {
  AccountChanges changes;
  for (const auto& agent : std::exchange(changed_, {})) {
    const auto found = accounts_.find(agent);
    changes[agent] = found == accounts_.end() ? std::nullopt : std::optional(found->second);
  }
  return changes;
}

void Ledger::markChanged(const AccountChanges& changes) {
  for (const auto& [agent, account] : changes) {
    // While the store stays down, removals must not pile up. One that is dropped here only leaves
    // a row that expires after the next start.
    if (account || changed_.size() < kMaxAccounts) {
      changed_.insert(agent);
    }
  }
}

}  // namespace hotframe
