#include "daemon/ingest/accounts/user.h"

#include <algorithm>
#include <utility>

namespace hotframe {

bool Allowance::isLeft(std::uint64_t hourlyQuota, Instant now) {
  const std::chrono::duration<double, std::chrono::hours::period> elapsed =
      now - std::exchange(updated_, now);
  const auto quota = static_cast<double>(hourlyQuota);
  spent_ = hourlyQuota == 0 ? 0 : std::max(0.0, spent_ - elapsed.count() * quota);
  return spent_ <= kBurst * quota;
}

bool User::mayKeep(Time now) {
  const std::int64_t window = now.time_since_epoch() / kRequestWindow;
  keeps = std::exchange(windowOfKeeps, window) == window ? keeps + 1 : 1;
  return keeps <= kMaxKeeps;
}

}  // namespace hotframe
