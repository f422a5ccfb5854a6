// The thresholds in sentences.
#include <fmt/core.h>

#include "daemon/query/findings/survey.h"
#include "daemon/text/quantity.h"

namespace hotframe {

std::vector<FindingRule> findingRules() {
  using namespace thresholds;
  const auto ms = [](double seconds) { return fmt::format("{:.0f}ms", 1e3 * seconds); };
  const auto mb = [](double bytes) { return fmt::format("{:.0f}MB", bytes / 1e6); };
  const auto slowCall = [&](const char* what, const SlowCall& least) {
    return fmt::format("{} takes {} on average in {} calls, and {} of a route's time", what,
                       ms(least.seconds), least.calls, wholePercent(least.share));
  };
  const auto costly = [&](const char* what, const Costly& least) {
    return fmt::format("{} {} a request and {} of a route's time, in {} samples", what,
                       ms(least.seconds), wholePercent(least.share), least.samples);
  };
  return {
      {"failing_route",
       fmt::format("{} of a route's requests fail. With fewer than {} failures, it takes {}",
                   wholePercent(kFailing.share), kFailing.count,
                   wholePercent(kFailing.shareOfFew))},
      {"out_of_memory", "A request or job runs out of memory"},
      {"timeout", "A request or job passes max_execution_time"},
      {"new_error", fmt::format("An error occurs {} times and did not occur before. There must be "
                                "enough earlier traffic to expect it {} times",
                                kNewError.count, kNewError.missed)},
      {"slower_route",
       fmt::format(
           "A route has become {} and {} slower, beyond noise, with {} requests before and after",
           wholePercent(kSlower.rise), ms(kSlower.seconds), kSlower.requests)},
      {"growing_worker",
       fmt::format(
           "{} jobs of one kind keep {}, or a script without jobs gains {} steadily over {}",
           kGrowing.jobs, mb(kGrowing.bytes), mb(kGrowing.bytesOfScript),
           formatSeconds(kGrowing.seconds))},
      {"repeated_call", fmt::format("Own code makes one call {} times in each of {} requests, for "
                                    "{} and {} of a request's time",
                                    kRepeated.times, kRequests, ms(kRepeated.seconds),
                                    wholePercent(kRepeated.share))},
      {"slow_query", slowCall("A query", kSlowQuery)},
      {"slow_host", slowCall("A remote call or a connection", kSlowHost)},
      {"costly_package", costly("A plugin, theme or module takes", kPackage)},
      {"hot_code", costly("One own function computes for", kHotCode)},
      {"sleep", costly("One own function sleeps for", kSleep)},
      {"short_of_cores",
       fmt::format("A host's threads wait {} for a core. That is {} of the time in which they are "
                   "ready to run, and {} of all their time",
                   formatSeconds(kCores.seconds), wholePercent(kCores.shareOfWanted),
                   wholePercent(kCores.shareOfAll))}};
}

}  // namespace hotframe
