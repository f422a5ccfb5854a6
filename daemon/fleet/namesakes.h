// Keeps apart the hosts that send under one name at the same time, as cloned machines do. The one
// that came first keeps the name, and each other is stored as NAME~ID for as long as that lasts.
//
// A daemon that was restarted or replaced is no namesake, since its predecessor is not heard again.
// Who came first is kept in the hosts' records, so central daemons agree, also after a restart.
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
