// A thread that sends a queue to one destination, and tries again after each failure.
#pragma once

#include <condition_variable>
#include <thread>

#include "daemon/net/client.h"
#include "daemon/os/counters.h"
#include "daemon/profile/units.h"

namespace hotframe {

struct ForwardingState {
  std::string url;  // empty: it is not sending
  std::optional<Second> lastSuccess;
  // Why the last attempt failed, or empty.
  std::string error;
};

// One thread controls it. Any may ask for its state. A derived class stops it in its destructor.
class Courier {
 public:
  // The verb is for the log.
  Courier(const char* verb, Counter failures) : verb_(verb), failures_(failures) {}
  virtual ~Courier() = default;

  // In place of an earlier destination. It tries at once.
  void start(const std::string& url, std::unique_ptr<HttpClient> client);
  // Goes on until the queue is empty, an attempt fails or the time is up, and stops.
  void finish(std::chrono::milliseconds time);
  void stop();

  ForwardingState state() const;

 protected:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPollInterval{1000};

  // While the thread does not run.
  virtual void onStart() {}
  // Returns whether more is waiting. Throws if the batch has to be sent again later.
  virtual bool sendBatch() = 0;

  HttpResponse send(const HttpRequest& request);
  // Without an error, the destination has taken something.
  void note(const std::string& error);

 private:
  enum class Phase : std::uint8_t { kRunning, kFinishing, kStopped };

  void run();

  const char* const verb_;
  const Counter failures_;
  std::unique_ptr<HttpClient> client_;
  Clock::time_point nextWarning_;  // the thread's own

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Phase phase_ = Phase::kStopped;
  ForwardingState state_;
  std::thread thread_;
};

}  // namespace hotframe
