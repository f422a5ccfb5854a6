// Keeps hosts apart that send under one name at the same time, as cloned machines do. The first
// keeps the name. The others are stored as NAME~ID for as long as the first is heard from.
//
// A daemon that was restarted or replaced keeps its name, since the old one is not heard from
// again. The hosts' records say who came first, so all central daemons agree, even after a restart.
#pragma once

#include <map>
#include <mutex>

#include "daemon/fleet/batch.h"
#include "daemon/os/log.h"
#include "daemon/store/forwarding.h"

namespace hotframe {

// Any thread may call it.
class Namesakes final : public Inbox {
 public:
  explicit Namesakes(Inbox& store) : store_(store) {}

  std::size_t receive(const HostRecord& from, const std::vector<CheckedSegment>& segments) override;
  bool waitsForOthers() const override { return store_.waitsForOthers(); }
  std::vector<HostRecord> hosts() const override { return store_.hosts(); }

 private:
  // One run of a host's daemon.
  struct Run {
    std::string instance;
    std::string address;
    std::int64_t sinceMs = 0;
    std::int64_t storeSinceMs = 0;
    std::int64_t lastMs = 0;
    bool renamed = false;
  };
  using Runs = std::vector<Run>;

  void learnFromStore(std::int64_t nowMs);
  Run* note(const HostReport& report);
  std::string nameFor(HostReport& report);

  Inbox& store_;
  std::mutex mutex_;
  std::map<std::string, Runs> runs_;
  std::size_t count_ = 0;
  std::int64_t learntMs_ = 0;
  LimitedLog log_;
};

}  // namespace hotframe
