// What ingest writes to: segments, and how much of each agent's time they account for.
#pragma once

#include <map>
#include <optional>

#include "daemon/profile/profile.h"

namespace hotframe {

struct AgentKey {
  std::uint32_t uid = 0;
  std::uint64_t agentId = 0;

  bool operator==(const AgentKey&) const = default;
  bool operator<(const AgentKey& other) const {
    return std::pair(uid, agentId) < std::pair(other.uid, other.agentId);
  }
};

// How much of what an agent has sent is accounted for, as samples or as losses.
struct Account {
  Duration received{};
  Second updated;
  // None in an account from a release that did not count them.
  std::optional<std::uint64_t> requests = 0;

  bool operator==(const Account&) const = default;
};

// No account: the agent is to be forgotten.
using AccountChanges = std::map<AgentKey, std::optional<Account>>;

// One thread at a time.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual std::string id() const = 0;
  virtual std::map<AgentKey, Account> accounts() const = 0;
  // Stores both or, throwing, neither. The profile becomes the next segment unless it is empty.
  virtual void append(const Profile& profile, const AccountChanges& changes) = 0;
  // How much older than `age` a thing must look before it surely is that old, since the clock may
  // have jumped. Any thread.
  virtual Duration clockDoubt(Duration /*age*/) const { return {}; }
};

}  // namespace hotframe
