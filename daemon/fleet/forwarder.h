// A host's end of forwarding: a thread that sends the store's queue to a central daemon, one batch
// at a time, and takes out only what has been acknowledged.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "daemon/fleet/batch.h"
#include "daemon/net/client.h"
#include "daemon/store/outbox.h"

namespace hotframe {

struct ForwardingState {
  std::string url;  // empty: it is not forwarding
  std::optional<Second> lastSuccess;
  // Why the last attempt failed, or empty.
  std::string error;
};

// One thread controls it. Any may ask for its state.
class Forwarder {
 public:
  // `describe` gives the host's name and condition. It is called on the forwarder's thread.
  Forwarder(Outbox& outbox, std::function<HostReport()> describe)
      : outbox_(outbox), describe_(std::move(describe)) {}
  ~Forwarder() { stop(); }

  // In place of an earlier destination. It tries at once.
  void start(const std::string& url, std::unique_ptr<HttpClient> client);
  // Goes on until the queue is empty, an attempt fails or the time is up, and stops.
  void finish(std::chrono::milliseconds time);
  void stop();

  ForwardingState state() const;

 private:
  using Clock = std::chrono::steady_clock;
  enum class Phase : std::uint8_t { kRunning, kFinishing, kStopped };

  void run();
  // Returns whether more is waiting. Throws if the batch has to be sent again later.
  bool sendBatch();
  HostReport reportFor(const Unsent& unsent);
  void note(const std::string& error);

  Outbox& outbox_;
  std::function<HostReport()> describe_;
  std::unique_ptr<HttpClient> client_;

  // The thread's own.
  std::size_t batchBytes_ = 0;
  Clock::time_point nextHeartbeat_;
  Clock::time_point nextDescription_;
  Clock::time_point nextWarning_;
  HostReport description_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Phase phase_ = Phase::kStopped;
  ForwardingState state_;
  std::thread thread_;
};

}  // namespace hotframe
