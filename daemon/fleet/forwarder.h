// A host's end of forwarding: it sends the store's queue to a central daemon, one batch at a time,
// and takes out only what has been acknowledged.
#pragma once

#include <functional>

#include "daemon/fleet/batch.h"
#include "daemon/fleet/courier.h"
#include "daemon/store/outbox.h"

namespace hotframe {

class Forwarder final : public Courier {
 public:
  // `describe` gives the host's name and condition. It is called on the forwarder's thread.
  Forwarder(Outbox& outbox, std::function<HostReport()> describe)
      : Courier("forward", &Counters::forwardFailures),
        outbox_(outbox),
        describe_(std::move(describe)) {}
  ~Forwarder() override { stop(); }

 private:
  void onStart() override;
  bool sendBatch() override;
  HostReport reportFor(const Unsent& unsent);

  Outbox& outbox_;
  std::function<HostReport()> describe_;

  // The thread's own.
  std::size_t batchBytes_ = 0;
  Clock::time_point nextHeartbeat_;
  Clock::time_point nextDescription_;
  HostReport description_;
};

}  // namespace hotframe
