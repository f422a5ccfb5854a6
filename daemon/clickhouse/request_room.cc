#include "daemon/clickhouse/request_room.h"

#include "daemon/os/counters.h"
#include "daemon/store/sqlite/recent_requests.h"

namespace hotframe::clickhouse {

bool RequestRoom::take(const Profile& segment, Second now) {
  // Of a row of request_details, before compression.
  constexpr std::size_t kRowBytes = 100;
  constexpr std::size_t kStepBytes = 33;
  std::string_view host;
  std::uint64_t requests = 0;
  std::uint64_t bytes = 0;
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
  auto& used = bytes_[std::string(host)];
  if (used + bytes > retention.bytes / RecentRequests::kSizePerSegments) {
    count(&Counters::requestsNotHeld, requests);
    return false;
  }
  used += bytes;
  return true;
}

}  // namespace hotframe::clickhouse
