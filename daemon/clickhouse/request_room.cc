#include "daemon/clickhouse/request_room.h"

#include "daemon/os/counters.h"
#include "daemon/store/sqlite/recent_requests.h"

namespace hotframe::clickhouse {

RequestRoom::Claim RequestRoom::claim(const Profile& segment, Second now) {
  // Of a row of request_details, before compression.
  constexpr std::size_t kRowBytes = 100;
  constexpr std::size_t kStepBytes = 33;
  Claim claim;
  auto& [host, requests, bytes, fits] = claim;
  for (const auto& request : segment.records.requests) {
    if (request.isBrief()) {
      const auto& context = segment.dictionary.contexts[request.context];
      host = context.host();
      ++requests;
      bytes += kRowBytes + host.size() + context.service.size() + context.route.size() +
               request.id.size() + request.traceId.size() + request.spanId.size() +
               kStepBytes * request.steps.size();
    }
  }
  const auto retention = retention_();
  const std::lock_guard lock(mutex_);
  if (std::chrono::abs(now - since_) >= retention.seconds) {
    since_ = now;
    bytes_.clear();
  }
  fits = bytes_[host] + bytes <= retention.bytes / RecentRequests::kSizePerSegments;
  return claim;
}

void RequestRoom::settle(const Claim& claim) {
  if (!claim.fits) {
    return count(&Counters::requestsNotHeld, claim.requests);
  }
  const std::lock_guard lock(mutex_);
  bytes_[claim.host] += claim.bytes;
}

}  // namespace hotframe::clickhouse
