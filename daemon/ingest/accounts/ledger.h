// How much time, and how many requests, have arrived from each agent. Nothing is acknowledged, so
// when an agent comes back and says how much it has sent, the difference is what went down with a
// connection or a daemon.
#pragma once

#include <set>

#include "daemon/store/sink.h"

namespace hotframe {

class Ledger {
 public:
  static constexpr std::chrono::days kExpiry{7};
  static constexpr std::size_t kMaxAccounts = 50'000;

  explicit Ledger(std::map<AgentKey, Account> stored) : accounts_(std::move(stored)) {}

  Account accountOf(const AgentKey& agent) const;
  // Whether what an agent sent at that time would still be in its account.
  bool remembers(const AgentKey& agent, Second sentAt, Second now) const;

  void credit(const AgentKey& agent, Duration weight, std::uint64_t requests, Second now);
  void forget(const AgentKey& agent);
  // Forgets the agents that have long been silent, and the oldest when there are too many.
  void expire(Second now);

  AccountChanges takeChanges();
  // For changes that could not be stored.
  void markChanged(const AccountChanges& changes);

 private:
  std::map<AgentKey, Account> accounts_;
  std::set<AgentKey> changed_;
  Second crowdedOutUntil_;
};

}  // namespace hotframe
