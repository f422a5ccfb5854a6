#include "daemon/query/diff/headlines.h"

#include <fmt/core.h>

#include <cmath>
#include <span>

#include "daemon/query/diff/call_counts.h"
#include "daemon/query/diff/parts.h"
#include "daemon/query/errors/error_rows.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"

namespace hotframe {
namespace {

constexpr double kNoticeable = 0.05;

void describeFailures(DiffAnswer& answer) {
  constexpr std::size_t kNamed = 5;
  const auto& failures = answer.failures;
  const bool withService = answer.next.serviceRequests.size() > 1;
  const auto number = [](std::uint64_t count) {
    return formatAmount(static_cast<double>(count), "");
  };
  for (std::size_t i = 0; i < std::min(failures.size(), kNamed); ++i) {
    const auto& rise = failures[i];
    auto place = rise.route.empty() ? "" : " on " + rise.route;
    place += withService && !rise.service.empty() ? " in " + rise.service : "";
    answer.headlines.push_back(
        {"failures", fmt::format("More requests fail{}: {} of {}, against {} of {} in the base.",
                                 place, number(rise.newErrors), number(rise.newRequests),
                                 number(rise.baseErrors), number(rise.baseRequests))});
  }
  if (failures.size() > kNamed) {
    answer.headlines.push_back(
        {"failures",
         fmt::format("The same goes for {}.", counted(failures.size() - kNamed, "more route"))});
  }
  if (!failures.empty()) {
    answer.remarks.emplace_back(
        "A request that fails may end early, which makes its code look faster.");
  }
}

void describeErrors(DiffAnswer& answer) {
  constexpr std::size_t kNamed = 5;
  const auto& rises = answer.errorRises;
  for (const auto& rise : std::span(rises).first(std::min(rises.size(), kNamed))) {
    const auto& route = rise.route.route;
    answer.headlines.push_back(
        {"errors",
         fmt::format(
             "{} {}: {}, {}{}{}.", rise.baseCount == 0 ? "New" : "More frequent",
             rise.error.kind == "fatal" ? "fatal error" : rise.error.kind,
             errorAndPlace(rise.error), counted(rise.newCount, "time"),
             rise.baseCount == 0
                 ? ""
                 : fmt::format(" against {:.0f} at the base's rate", rise.expectedCount),
             route.empty()
                 ? ""
                 : (rise.route.count == rise.newCount ? ", on " : ", most often on ") + route)});
  }
  if (rises.size() > kNamed) {
    answer.headlines.push_back({"errors", fmt::format("The same goes for {}{}.",
                                                      counted(rises.size() - kNamed, "more error"),
                                                      forReader(" (see --json)", ""))});
  }
}

void describeCalls(DiffAnswer& answer) {
  constexpr std::size_t kNamed = 5;
  const auto& changes = answer.callChanges;
  for (const auto& change : std::span(changes).first(std::min(changes.size(), kNamed))) {
    answer.headlines.push_back(
        {"calls",
         fmt::format("{}{}: {} against {} in the base, mostly {}", describeChange(change),
                     answer.next.serviceRequests.size() > 1 ? " in " + change.service : "",
                     formatAmount(std::round(10 * change.newPerRequest) / 10, ""),
                     formatAmount(std::round(10 * change.basePerRequest) / 10, ""), change.name)});
  }
  if (changes.size() > kNamed) {
    answer.headlines.push_back(
        {"calls", fmt::format("The number of calls has {}{}.",
                              counted(changes.size() - kNamed, "more change"),
                              forReader(" (see --json)", ""))});
  }
}

void describeTotal(const DiffRow& total, DiffAnswer& answer) {
  const auto change = fmt::format("{:+.1f}% (95% interval: {:+.1f}% to {:+.1f}%)",
                                  100 * total.share, 100 * total.lowSeconds / total.baseSeconds,
                                  100 * total.highSeconds / total.baseSeconds);
  const auto* subject = answer.per != "request"    ? "The total"
                        : answer.unit == "seconds" ? "The time per request"
                                                   : "The amount per request";
  if (total.verdict == "noise") {
    answer.remarks.push_back(fmt::format("{} is within noise: {}.", subject, change));
  } else if (total.verdict != "failing") {
    answer.headlines.push_back(
        {"total", fmt::format("{} is {}: {}.", subject, total.share > 0 ? "up" : "down", change)});
  }
}

void describeSpeed(const SideTotals& base, const SideTotals& next, const Parameters& parameters,
                   DiffAnswer& answer) {
  if (base.speed > 0.0 && next.speed > 0.0) {
    const double factor = base.speed.value_or(1) / next.speed.value_or(1);
    if (std::abs(std::log(factor)) >
        std::max(kNoticeable, 2 * std::hypot(base.speedError, next.speedError))) {
      answer.headlines.push_back(
          {"speed",
           fmt::format(
               "The new side's machine is {}: a fixed piece of work took {:.0f}% {} time there.",
               factor > 1 ? "slower" : "faster", 100 * std::abs(factor - 1),
               factor > 1 ? "more" : "less")});
    }
    if (std::abs(answer.speed - 1) > kNoticeable / 2) {
      answer.remarks.push_back(fmt::format(
          "Changes are at the base's speed: the new side's CPU time is divided by {:.2f}.",
          answer.speed));
    }
  } else if (dependsOnSpeed(answer.unit) && base.states.cpu > 0 && next.states.cpu > 0 &&
             parameters.parse("max-drift", parseShare) != 0.0) {
    answer.remarks.push_back(
        fmt::format("The machine's speed was not measured for {}, so a change in CPU time may be "
                    "the machine's.",
                    base.speed   ? "the new side"
                    : next.speed ? "the base"
                                 : "either side"));
  }
}

void describeWaiting(const SideTotals& base, const SideTotals& next, const Parameters& parameters,
                     DiffAnswer& answer) {
  const auto shareOf = [](const SideTotals& side) {
    return side.totalSeconds > 0 ? side.states.runnable / side.totalSeconds : 0;
  };
  const double before = shareOf(base);
  const double after = shareOf(next);
  const double mean = (before + after) / 2;
  const double deviation = std::sqrt(
      mean * (1 - mean) *
      (1 / (static_cast<double>(base.samples) + 1) + 1 / (static_cast<double>(next.samples) + 1)));
  if (std::abs(after - before) > std::max(kNoticeable, 3 * deviation)) {
    answer.headlines.push_back(
        {"waiting",
         fmt::format(
             "The new side waits {} for a core: {:.0f}% of its {}, against {:.0f}% in the base.",
             after > before ? "more" : "less", 100 * after,
             answer.next.leftOutSeconds > kNoticeable * answer.next.totalSeconds ? "requests' time"
                                                                                 : "time",
             100 * before)});
  }
  if (!parameters.has("time") && std::max(before, after) > kNoticeable) {
    answer.remarks.push_back(
        fmt::format("Time spent waiting for a core is left out of the changes ({} counts it).",
                    forReader("--time wall", "Wall")));
  }
}

void describeRuns(DiffAnswer& answer) {
  const auto spreadOf = [](const SideTotals& side) {
    const double deviation = std::sqrt(side.runVariance * static_cast<double>(side.runs));
    return side.runs < 2 || side.totalSeconds <= 0
               ? "one run"
               : fmt::format("{} runs that differ by {:.1f}%", side.runs,
                             100 * deviation / side.totalSeconds);
  };
  if (answer.base.runs > 1 || answer.next.runs > 1) {
    answer.remarks.push_back(fmt::format("The base has {}, and the new side {}.{}",
                                         spreadOf(answer.base), spreadOf(answer.next),
                                         answer.per == "total" ? " Changes are for one run." : ""));
  }
}

void describeLeftOut(DiffAnswer& answer) {
  const auto matters = [](const SideTotals& side) {
    return side.leftOutSeconds > kNoticeable * side.totalSeconds;
  };
  if (matters(answer.base) || matters(answer.next)) {
    answer.remarks.push_back(fmt::format(
        "{} outside the compared requests, such as a worker's, is left out: {} of the base and "
        "{} of the new side.",
        answer.unit == "seconds" ? "Time" : "What is",
        formatAmount(answer.base.leftOutSeconds, answer.unit),
        formatAmount(answer.next.leftOutSeconds, answer.unit)));
  }
}

}  // namespace

void describeDiff(const std::array<const SideTotals*, 2>& machines, const Parameters& parameters,
                  DiffAnswer& answer) {
  describeFailures(answer);
  describeErrors(answer);
  describeCalls(answer);
  if (answer.base.comparedSeconds <= 0) {
    return;
  }
  if (answer.total) {
    describeTotal(*answer.total, answer);
  } else if (answer.per == "share") {
    answer.remarks.emplace_back("The amounts of work are unknown, so shares are compared.");
  }
  describeSpeed(*machines[0], *machines[1], parameters, answer);
  describeWaiting(*machines[0], *machines[1], parameters, answer);
  describeRuns(answer);
  describeLeftOut(answer);
}

}  // namespace hotframe
