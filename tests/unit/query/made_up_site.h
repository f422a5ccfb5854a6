// An application's requests with amounts that are known exactly, and the findings about them.
#pragma once

#include <cmath>
#include <sstream>

#include "daemon/profile/calls.h"
#include "daemon/profile/facts.h"
#include "daemon/profile/method.h"
#include "daemon/query/findings/findings.h"
#include "daemon/store/profile_source.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {

inline std::vector<std::string> splitAt(char separator, const std::string& text) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

class MadeUpSite {
 public:
  static constexpr const char* kInFramework = "index.php@index.php;run@vendor/a/b/Kernel.php:9";

  // These go into all that is added from now on.
  std::string service = "shop";
  std::string route = "/cart";
  std::string method = "GET";
  std::string release = "1";
  std::string host = "web1";
  int second = 0;

  static Duration ms(double count) { return Duration(std::llround(count * 1e6)); }

  // Requests that take so long each, without their samples.
  void end(std::uint64_t count, double wallMs, double cpuMs, std::uint64_t failed = 0) {
    const auto times = static_cast<double>(count);
    records_.requestTotals.push_back({now(),
                                      context(),
                                      {count,
                                       failed,
                                       ms(times * wallMs),
                                       ms(times * cpuMs),
                                       ms(wallMs),
                                       2'000'000,
                                       {{RequestStats::bucketOf(ms(wallMs)), count}}}});
  }

  // A frame is "name@file:line", or a built-in function's name. A marker's name begins with "[".
  void sample(const std::string& stack, double totalMs, ThreadState state = ThreadState::kCpu,
              std::optional<std::uint64_t> ticks = {}) {
    add({}, stack, ms(totalMs), ticks.value_or(std::llround(totalMs)), state);
  }

  // Requests that compute in the framework.
  void serve(std::uint64_t count, double eachMs, std::uint64_t failed = 0) {
    end(count, eachMs, eachMs, failed);
    sample(kInFramework, static_cast<double>(count) * eachMs);
  }

  void add(const Measure& measure, const std::string& stack, Amount weight, std::uint64_t ticks,
           ThreadState state = ThreadState::kBlocked) {
    records_.samples.push_back({now(), context(measure), stackOf(stack), {}, state, weight, ticks});
  }

  void raise(const std::string& stack, std::uint64_t count) {
    add(countedErrorsMeasure(), stack, Amount(count), count);
  }

  void grow(double bytes) {
    add(bytes > 0 ? grownMeasure() : shrunkMeasure(), "[job]",
        Amount(std::llround(std::abs(bytes))), 1);
  }

  // Keeps a request whole. It does not count in the totals.
  Request& keep() {
    return records_.requests.emplace_back(Request{.id = std::to_string(records_.requests.size()),
                                                  .context = context(),
                                                  .method = method,
                                                  .start = now(),
                                                  .wall = ms(1)});
  }
  void keepJob(std::uint32_t pid, double peakBytes, double growthBytes) {
    auto& job = keep();
    job.pid = pid;
    job.peakMemoryBytes = std::llround(peakBytes);
    job.steps = {stepOf(growthAt(now(), std::llround(growthBytes)), names_)};
  }
  void keepFailure(Outcome outcome, const std::string& stack) {
    const auto step = outcome == Outcome::kKilled
                          ? Step{now(), ms(1), stackOf(stack)}
                          : stepOf({Fact::Kind::kFailure, now(), stackOf(stack)}, names_);
    auto& request = keep();
    request.ending = outcome;
    request.steps = {step};
  }

  ProfileSource source() const { return ProfileSource({names_.dictionary(), records_}); }
  FindingsAnswer report(const Parameters& parameters = {}) const {
    return findings(source(), parameters);
  }

  // Of all findings, with spaces between them.
  std::string kinds(const Parameters& parameters = {}) const {
    std::string list;
    for (const auto& finding : report(parameters).rows) {
      list += (list.empty() ? "" : " ") + finding.kind;
    }
    return list;
  }

  static std::string timeAt(int second) {
    return std::to_string(kMadeUpTime.time_since_epoch().count() + second);
  }

 private:
  Second now() const { return kMadeUpTime + std::chrono::seconds(second); }

  ContextId context(const Measure& measure = {}) {
    Context context{service, route, {{kHostLabel, host}, {kReleaseLabel, release}}, measure};
    setMethod(context, method);
    return names_.intern(context);
  }

  StackId stackOf(const std::string& folded) {
    StackId stack{};
    for (const auto& frame : splitAt(';', folded)) {
      const auto parts = splitAt('@', frame + '@');
      const auto place = splitAt(':', parts[1] + ':');
      const auto kind = frame.starts_with('[') ? FunctionKind::kMarker
                        : parts[1].empty()     ? FunctionKind::kInternal
                                               : FunctionKind::kUser;
      stack = names_.intern(Frame{stack, names_.intern(Function{parts[0], place[0], "", 0, kind}),
                                  static_cast<std::uint32_t>(std::stoul("0" + place[1]))});
    }
    return stack;
  }

  Interner names_;
  Records records_;
};

}  // namespace hotframe
