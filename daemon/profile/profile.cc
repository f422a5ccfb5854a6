#include "daemon/profile/profile.h"

namespace hotframe {
namespace {

constexpr std::array<LossCauseInfo, 15> kLossCauses{{
    {LossCause::kUnknown, "unknown", "a cause that this release does not know"},
    {LossCause::kBufferFull, "buffer_full", "the agent's collector did not keep up"},
    {LossCause::kNoDaemon, "no_daemon", "the daemon was absent or did not read"},
    {LossCause::kNotesFull, "notes_full", "too many ticks passed without an interrupt check"},
    {LossCause::kLateTick, "late_tick", "the request ended before the ticker got a core"},
    {LossCause::kProcessDied, "process_died", "the process died before it had read these stacks"},
    {LossCause::kUndelivered, "undelivered", "sent, but a connection or the daemon went down"},
    {LossCause::kOverloaded, "overloaded", "the store did not keep up"},
    {LossCause::kStoreFailed, "store_failed", "the store could not be written"},
    {LossCause::kPerfLost, "perf_lost", "the kernel's ring of native samples was full"},
    {LossCause::kPerfThrottled, "perf_throttled", "the kernel slowed native sampling down"},
    {LossCause::kOverQuota, "over_quota", "one user sent more than its share"},
    {LossCause::kNotForwarded, "not_forwarded", "a host dropped it before it could be forwarded"},
    {LossCause::kEvicted, "evicted",
     "the store was full, and this user or host had the most in it"},
    {LossCause::kDaemonAway, "daemon_away", "no daemon was running, or it was killed soon after"},
}};

template <typename Record, typename Value>
Value sum(const std::vector<Record>& records, Value Record::*field) {
  Value total{};
  for (const auto& record : records) {
    addTo(total, record.*field);
  }
  return total;
}

bool isOfTime(const auto& record, const Dictionary& names) {
  return names.contexts[record.context].measure.isTime();
}

template <typename Record, typename Value>
Value sumOfTime(const std::vector<Record>& records, Value Record::*field, const Dictionary& names) {
  Value total{};
  for (const auto& record : records) {
    addTo(total, isOfTime(record, names) ? record.*field : Value{});
  }
  return total;
}

}  // namespace

const LossCauseInfo& describe(LossCause cause) {
  for (const auto& info : kLossCauses) {
    if (info.cause == cause) {
      return info;
    }
  }
  return kLossCauses.front();
}

void Request::dropTimeline() {
  const auto last = steps.begin() + std::min(std::ssize(steps), std::ptrdiff_t{kLeadingFacts});
  const auto takesTime = [](const Step& step) { return step.weight > Duration{}; };
  steps = std::vector(steps.begin(), std::find_if(steps.begin(), last, takesTime));
}

RequestTotal totalOf(const Request& request) {
  return {request.end(),
          request.context,
          {.count = 1,
           .errors = request.failed() ? 1U : 0U,
           .wall = request.wall,
           .cpu = request.cpu,
           .longest = request.wall,
           .peakMemoryBytes = request.peakMemoryBytes,
           .histogram = {{RequestStats::bucketOf(request.wall), 1}}}};
}

Period periodOf(const Records& records) {
  Period period;
  const auto include = [&](const auto& list) {
    for (const auto& record : list) {
      period.include(record.time);
    }
  };
  include(records.samples);
  include(records.losses);
  include(records.requestTotals);
  include(records.speeds);
  for (const auto& request : records.requests) {
    period.include(request.end());
  }
  return period;
}

Amount Profile::sampled() const { return sum(records.samples, &Sample::weight); }

Amount Profile::lost() const { return sum(records.losses, &Loss::weight); }

Duration Profile::sampledTime() const {
  return sumOfTime(records.samples, &Sample::weight, dictionary).time();
}

Duration Profile::lostTime() const {
  return sumOfTime(records.losses, &Loss::weight, dictionary).time();
}

std::uint64_t Profile::ticksOfTime() const {
  return sumOfTime(records.samples, &Sample::ticks, dictionary);
}

std::vector<Loss> Profile::lossesOfTime() const {
  auto losses = records.losses;
  std::erase_if(losses, [&](const Loss& loss) { return !isOfTime(loss, dictionary); });
  return losses;
}

std::uint64_t Profile::ticks() const { return sum(records.samples, &Sample::ticks); }

}  // namespace hotframe
