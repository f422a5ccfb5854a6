#include "daemon/fleet/receiver.h"

#include <fmt/core.h>

#include <condition_variable>
#include <span>
#include <thread>

#include "daemon/fleet/batch.h"
#include "daemon/fleet/dating.h"
#include "daemon/os/counters.h"
#include "daemon/store/codec/segment.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// A batch of many segments that each just pass would hold a thread for minutes.
constexpr std::chrono::seconds kMaxCheckingTime{10};
// A backlog would take ten times its size in memory.
constexpr std::size_t kSegmentsKeptDecoded = 2;

// However many threads wait for the store, only a few at a time unpack segments. A
// std::counting_semaphore can miss a wake-up in GCC 12's library (bug 104928).
struct CheckingTurn {
  CheckingTurn() {
    std::unique_lock lock(mutex);
    ended.wait(lock, [] { return left > 0; });
    --left;
  }
  CheckingTurn(const CheckingTurn&) = delete;
  ~CheckingTurn() {
    const std::lock_guard lock(mutex);
    ++left;
    ended.notify_one();
  }

  static inline std::mutex mutex;
  static inline std::condition_variable ended;
  static inline unsigned left = std::max(2U, std::thread::hardware_concurrency());
};

HttpResponse unacceptable(const std::string& why) {
  count(&Counters::refusedSegments);
  auto response = errorResponse(422, "a segment cannot be accepted: " + why);
  response.headers.emplace_back(kUnacceptableHeader, "true");
  return response;
}

HttpResponse receiveBatch(Inbox& inbox, const HttpRequest& request, const std::string& tiedHost,
                          std::int64_t receivedMs, const TrafficSink& onStored) {
  auto batch = decodeBatch(request.body);
  auto& report = batch.report;
  const auto& host = report.host;
  if (host.empty()) {
    throw UsageError("the batch does not name its host");
  }
  if (!tiedHost.empty() && host != tiedHost) {
    count(&Counters::httpDenied);
    throw PermissionError(fmt::format("this token is for the host {}, and cannot write as {}",
                                      quote(tiedHost), quote(host)));
  }

  report.receivedMs = receivedMs;
  report.address = request.address;
  const bool namesInstance = !report.instance.empty();
  bool isOwn = false;  // and not one that it passes on

  // Stamping, where refusing would be as safe, lets a renamed host send its backlog.
  const auto admit = [&](Context& context) {
    isOwn |= context.host() == host;
    if (!tiedHost.empty() || context.host().empty()) {
      context.setLabel(kHostLabel, host);
    }
  };
  std::optional<CheckingTurn> turn(std::in_place);
  const auto deadline = std::chrono::steady_clock::now() + kMaxCheckingTime;
  std::vector<CheckedSegment> segments;
  for (auto& blob : batch.segments) {
    if (std::chrono::steady_clock::now() > deadline) {
      count(&Counters::httpOversized);
      return errorResponse(413, "the batch takes too long to check: send fewer segments at once");
    }
    try {
      auto& segment = segments.emplace_back(checkSegment(std::move(blob), admit));
      if (std::exchange(isOwn, false) && !namesInstance) {
        report.instance = segment.origin;
      }
      if (const auto shift = correctionFor(segment.period, report); shift.count() != 0) {
        segment = amendSegment(segment, [&](Profile& own) { shiftTimes(own.records, shift); });
        count(&Counters::redatedSegments);
      }
      // A thousand hosts may be waiting for one commit, so theirs wait packed.
      if (segments.size() > kSegmentsKeptDecoded || inbox.waitsForOthers()) {
        segment.profile.reset();
      }
    } catch (const DamagedError& error) {
      return unacceptable(error.what());
    }
  }

  turn.reset();
  const auto fresh = inbox.receive({host, currentSecond(), encodeReport(report)}, segments);
  // Those that it had already are the first.
  for (const auto& segment : std::span(segments).last(onStored ? fresh : 0)) {
    onStored(segment.traffic);
  }
  count(&Counters::receivedBytes, request.body.size());
  count(&Counters::receivedSegments, fresh);
  count(&Counters::repeatedSegments, segments.size() - fresh);
  return {200, "", "text/plain", {{kStoredHeader, std::to_string(segments.size())}}};
}

}  // namespace

Route routeBatch(Inbox& inbox, const HttpRequest& request, const std::string& tiedHost,
                 const TrafficSink& onStored) {
  if (request.method != "POST") {
    return answerWith(errorResponse(405, fmt::format("{} takes POST", kBatchPath)));
  }
  // A page in a browser cannot send this type to another site without that site's consent.
  if (headerOf(request.headers, "Content-Type") != kBatchType ||
      !headerOf(request.headers, "Content-Encoding").empty()) {
    return answerWith(
        errorResponse(415, fmt::format("a batch is {}, with no Content-Encoding", kBatchType)));
  }
  // The time is taken before the body, whose transfer would otherwise look like clock skew.
  return {Lane::kUpload,
          [&inbox, tiedHost, onStored, now = unixMilliseconds()](const HttpRequest& whole) {
            return receiveBatch(inbox, whole, tiedHost, now, onStored);
          },
          kMaxBatchBytes};
}

}  // namespace hotframe
