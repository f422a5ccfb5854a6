#include "daemon/fleet/forwarder.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "daemon/os/counters.h"
#include "daemon/text/timestamp.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeatInterval = 10s;
// Below what reverse proxies take by default.
constexpr std::size_t kUsualBatchBytes = 900 << 10;
constexpr std::size_t kMaxLoneSegmentBytes = kMaxBatchBytes - (4 << 10);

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

void Forwarder::onStart() {
  batchBytes_ = kUsualBatchBytes;
  nextHeartbeat_ = {};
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
  const auto response = send(request);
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

}  // namespace hotframe
