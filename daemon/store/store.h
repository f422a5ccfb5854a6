// Where a daemon keeps its segments, and the little else that must outlive the daemon.
#pragma once

#include <map>

#include "daemon/store/forwarding.h"
#include "daemon/store/source.h"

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

  bool operator==(const Account&) const = default;
};

// No account: the agent is to be forgotten.
using AccountChanges = std::map<AgentKey, std::optional<Account>>;

// What ingest writes to. One thread at a time.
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

struct Pause {
  std::optional<std::string> service;  // none: every service
  Time since;
  std::optional<Time> until;

  bool operator==(const Pause&) const = default;
};

struct Retention {
  Duration age = std::chrono::days(14);
  std::uint64_t bytes = 5'000'000'000;
  // How long data keeps its seconds, and then its minutes.
  Duration seconds = std::chrono::minutes(15);
  Duration minutes = std::chrono::days(2);
};

// Since the store was opened.
struct StoreCounters {
  std::uint64_t receivedSegments = 0;
  std::uint64_t repeatedSegments = 0;  // received again, and ignored
  std::uint64_t unsentSegmentsDropped = 0;
  std::uint64_t compactions = 0;
  std::uint64_t maintenanceFailures = 0;
  std::uint64_t damagedFiles = 0;
  std::uint64_t queriesOverLimit = 0;
};

struct StoreSummary {
  std::string location;
  Retention retention;
  std::uint64_t bytes = 0;
  std::uint64_t segments = 0;  // and the blocks that they were compacted into
  Period period;
  std::vector<Loss> losses;  // one for each cause
  StoreCounters counters;
  // Why compaction or retention fails, if it does.
  std::string error;
  // The paths of damaged files that were set aside and are still there.
  std::vector<std::string> setAside;
};

// Beyond those of the Sink, any thread may call its functions.
class Store : public Source, public Sink, public Outbox, public Inbox {
 public:
  virtual StoreSummary summary() const = 0;
  // Why nothing can be stored, if that is known without trying. It does not wait.
  virtual std::string problem() const { return ""; }

  // Compacts and enforces the retention from now on, on a thread of the store's own.
  virtual void startMaintenance() = 0;
  // Does all of that which is due at this time, which it takes to be right, on the caller's thread.
  virtual void maintain(Second now) = 0;
  virtual void setRetention(Retention retention) = 0;
  // Makes running and later queries fail, so that the daemon can stop.
  virtual void cancelQueries() = 0;

  virtual std::vector<Pause> pauses() const = 0;
  virtual void savePauses(const std::vector<Pause>& pauses) = 0;
};

}  // namespace hotframe
