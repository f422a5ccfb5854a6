#include "daemon/fleet/dating.h"

#include <algorithm>

namespace hotframe {

// A segment from a backlog may be older than the fault in its host's clock. So of its own time and
// the corrected one it gets the later, unless that is in the future.
std::chrono::seconds correctionFor(Period period, const HostReport& report) {
  using std::chrono::seconds;
  constexpr seconds kMostAhead = std::chrono::minutes(1);
  // A batch that was held up on its way looks like a clock that is behind.
  constexpr seconds kMostBehind = std::chrono::minutes(15);
  if (period.empty()) {
    return {};
  }
  const Second now(seconds(report.receivedMs / 1000));
  const auto skew = report.sentMs > 0 ? Second(seconds(report.sentMs / 1000)) - now : seconds();
  const auto fits = [&](seconds shift) { return period.last + shift <= now + kMostAhead; };
  if (skew < -kMostBehind && fits(-skew)) {
    return -skew;
  }
  if (fits({})) {
    return {};
  }
  return fits(-skew) && period.first - skew > Second{} ? -skew : now - period.last;
}

void shiftTimes(Records& records, std::chrono::seconds shift) {
  const auto shiftAll = [&](auto& list) {
    for (auto& record : list) {
      record.time = std::max(record.time + shift, Second{});
    }
  };
  shiftAll(records.samples);
  shiftAll(records.losses);
  shiftAll(records.requestTotals);
  shiftAll(records.speeds);
  for (auto& request : records.requests) {
    const auto own = std::max(shift, Second{} - secondOf(request.start));
    request.start += own;
    for (auto& step : request.steps) {
      step.start += own;
    }
  }
}

}  // namespace hotframe
