#include "daemon/fleet/forwarder.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "daemon/fleet/backoff.h"
#include "daemon/os/counters.h"
#include "daemon/os/log.h"
#include "daemon/os/memory_shortage.h"
#include "daemon/text/timestamp.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 1000ms;
constexpr auto kHeartbeatInterval = 10s;
// A wrong header must not stop forwarding for long.
constexpr auto kLongestRetryAfter = 5min;
// Below what reverse proxies take by default.
constexpr std::size_t kUsualBatchBytes = 900 << 10;
constexpr std::size_t kMaxLoneSegmentBytes = kMaxBatchBytes - (4 << 10);

// As much as a central daemon waits for a slow link, and more for it to store the batch.
std::chrono::milliseconds timeToSend(std::size_t bytes) {
  return 15s + std::chrono::seconds(bytes / (8 << 10));
}

std::string errorIn(const HttpResponse& response) {
  const auto json = nlohmann::json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  const auto error = json.find("error");
  return error != json.end() && error->is_string()
             ? std::string(cutText(error->get<std::string>(), 500))
             : "";
}

std::string describeRefusal(const HttpResponse& response) {
  const auto why = errorIn(response);
  return fmt::format("HTTP status {}: {}", response.status,
                     why.empty() ? "not an answer of a central hotframed" : why);
}

}  // namespace

void Forwarder::start(const std::string& url, std::unique_ptr<HttpClient> client) {
  stop();
  client_ = std::move(client);
  batchBytes_ = kUsualBatchBytes;
  nextHeartbeat_ = nextWarning_ = {};
  const std::lock_guard lock(mutex_);
  state_.url = url;
  phase_ = Phase::kRunning;
  thread_ = std::thread([this] { retryWhileOutOfMemory([this] { run(); }); });
}

void Forwarder::finish(std::chrono::milliseconds time) {
  if (std::unique_lock lock(mutex_); phase_ == Phase::kRunning) {
    phase_ = Phase::kFinishing;
    changed_.notify_all();
    changed_.wait_for(lock, time, [this] { return phase_ == Phase::kStopped; });
  }
  stop();
}

void Forwarder::stop() {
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

ForwardingState Forwarder::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Forwarder::run() {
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

bool Forwarder::sendBatch() {
  auto unsent = outbox_.offer(batchBytes_);
  const auto segments = unsent.segments.size();
  if (segments == 0 && Clock::now() < nextHeartbeat_) {
    return false;
  }
  const auto giveUp = [&](const std::string& why) {
    outbox_.abandon(unsent.through);
    count(&Counters::forwardRefusals);
    throw std::runtime_error("a segment now counts as lost on the central daemon: " + why);
  };
  if (segments == 1 && unsent.segments[0].size() > kMaxLoneSegmentBytes) {
    giveUp("it is over 16 MiB");
  }
  // Smaller batches get through a slow link or a strict proxy, and single out a damaged segment.
  const auto sendLess = [&] {
    batchBytes_ /= 2;
    return true;
  };
  if (segments > kMaxBatchSegments) {
    return sendLess();
  }

  const auto report = reportFor(unsent);
  const HttpRequest request{"POST",
                            kBatchPath,
                            {{"Content-Type", kBatchType}},
                            encodeBatch({report, std::move(unsent.segments)})};
  const auto response = client_->send(request, timeToSend(request.body.size()));
  const bool unacceptable = !headerOf(response.headers, kUnacceptableHeader).empty();
  if ((unacceptable || response.status == 413) && segments > 1) {
    batchBytes_ = std::min(batchBytes_, request.body.size());
    return sendLess();
  }
  if (unacceptable && segments == 1) {
    giveUp(errorIn(response));
  }
  if (response.status != 200 ||
      headerOf(response.headers, kStoredHeader) != std::to_string(segments)) {
    throw std::runtime_error(describeRefusal(response));
  }

  if (segments > 0) {
    outbox_.acknowledge(unsent.through);
  }
  count(&Counters::forwardedSegments, segments);
  count(&Counters::forwardedBytes, request.body.size());
  batchBytes_ = std::min(batchBytes_ + request.body.size(), kUsualBatchBytes);
  nextHeartbeat_ = Clock::now() + kHeartbeatInterval;
  note("");
  return report.backlogSegments > 0;
}

HostReport Forwarder::reportFor(const Unsent& unsent) {
  if (Clock::now() >= nextDescription_) {
    description_ = describe_();
    nextDescription_ = Clock::now() + kPollInterval;
  }
  auto report = description_;
  const auto backlog = outbox_.backlog();
  report.backlogSegments = backlog.segments;
  report.backlogBytes = backlog.bytes;
  for (const auto& segment : unsent.segments) {
    report.backlogSegments -= std::min<std::uint64_t>(report.backlogSegments, 1);
    report.backlogBytes -= std::min<std::uint64_t>(report.backlogBytes, segment.size());
  }
  if (report.backlogSegments > 0 && backlog.oldest) {
    report.backlogSeconds = std::max(currentSecond() - *backlog.oldest, 0s).count();
  }
  report.sentMs = unixMilliseconds();
  return report;
}

// An outage gets a line at its start and its end, and one every five minutes between.
void Forwarder::note(const std::string& error) {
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
      logInfo("forwarding to " + before.url);
    }
    return;
  }
  count(&Counters::forwardFailures);
  if (error != before.error || Clock::now() >= nextWarning_) {
    logWarning(fmt::format("cannot forward to {}, and will try again: {}", before.url, error));
    nextWarning_ = Clock::now() + 5min;
  }
}

}  // namespace hotframe
