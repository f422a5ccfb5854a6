#include "daemon/fleet/courier.h"

#include <fmt/core.h>

#include "daemon/fleet/backoff.h"
#include "daemon/os/log.h"
#include "daemon/os/memory_shortage.h"
#include "daemon/text/timestamp.h"

namespace hotframe {

using namespace std::chrono_literals;

// As much as a central daemon waits for a slow link, and more for it to store the batch.
HttpResponse Courier::send(const HttpRequest& request) {
  return client_->send(request, 15s + std::chrono::seconds(request.body.size() / (8 << 10)));
}

void Courier::start(const std::string& url, std::unique_ptr<HttpClient> client) {
  stop();
  client_ = std::move(client);
  nextWarning_ = {};
  onStart();
  const std::lock_guard lock(mutex_);
  state_.url = url;
  phase_ = Phase::kRunning;
  thread_ = std::thread([this] { retryWhileOutOfMemory([this] { run(); }); });
}

void Courier::finish(std::chrono::milliseconds time) {
  if (std::unique_lock lock(mutex_); phase_ == Phase::kRunning) {
    phase_ = Phase::kFinishing;
    changed_.notify_all();
    changed_.wait_for(lock, time, [this] { return phase_ == Phase::kStopped; });
  }
  stop();
}

void Courier::stop() {
  {
    const std::lock_guard lock(mutex_);
    phase_ = Phase::kStopped;
    state_.url.clear();
    changed_.notify_all();
  }
  if (thread_.joinable()) {
    client_->cancel();
    thread_.join();
  }
}

ForwardingState Courier::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Courier::run() {
  // A wrong header must not stop the sending for long.
  constexpr auto kLongestRetryAfter = 5min;
  Backoff backoff;
  for (std::unique_lock lock(mutex_); phase_ != Phase::kStopped;) {
    // Only an attempt that began after the last segment was stored can be the last.
    const bool finishing = phase_ == Phase::kFinishing;
    lock.unlock();
    auto pause = 0ms;
    try {
      pause = sendBatch() ? 0ms : kPollInterval;
      backoff.reset();
    } catch (const std::exception& error) {
      note(error.what());
      pause = backoff.next() +
              std::min<std::chrono::seconds>(client_->retryAfter(), kLongestRetryAfter);
    }
    lock.lock();
    if (finishing && pause > 0ms) {
      phase_ = Phase::kStopped;
      changed_.notify_all();
    }
    changed_.wait_for(lock, pause, [this] { return phase_ != Phase::kRunning; });
  }
}

// An outage gets a line at its start and its end, and one every five minutes between.
void Courier::note(const std::string& error) {
  std::unique_lock lock(mutex_);
  if (phase_ == Phase::kStopped) {
    return;
  }
  const auto before = state_;
  state_.error = error;
  state_.lastSuccess = error.empty() ? currentSecond() : before.lastSuccess;
  lock.unlock();

  if (error.empty()) {
    if (!before.error.empty() || !before.lastSuccess) {
      logInfo(fmt::format("{}ing to {}", verb_, before.url));
    }
    return;
  }
  count(failures_);
  if (error != before.error || Clock::now() >= nextWarning_) {
    logWarning(fmt::format("cannot {} to {}, and will try again: {}", verb_, before.url, error));
    nextWarning_ = Clock::now() + 5min;
  }
}

}  // namespace hotframe
