// Errors that first occur in the range, on routes that had served many requests without them.
#include <fmt/core.h>

#include <algorithm>

#include "daemon/query/errors/error_rows.h"
#include "daemon/query/findings/survey.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

struct Occurrences {
  ErrorPlace error;
  std::set<Second> steps;
  std::map<RouteKey, std::uint64_t> routes;
};

std::map<ErrorPlace, Occurrences> occurrencesIn(Survey& survey) {
  auto selector = survey.history.selector;
  selector.measure = countedErrorsMeasure().name;
  const auto [profile, partial, subset] =
      survey.source.aggregate(selector, {.stacks = true,
                                         .contexts = true,
                                         .step = survey.history.step,
                                         .hosts = false,
                                         .histograms = false});
  // What was not read may hold the earlier occurrences.
  survey.partial = survey.partial || partial;
  std::map<ErrorPlace, Occurrences> errors;
  if (partial || !subset.isWhole()) {
    return errors;
  }
  const auto& names = profile.dictionary;
  std::vector<Occurrences*> byStack(names.stacks.size());
  for (const auto& sample : profile.records.samples) {
    if (!isError(names.leaf(sample.stack))) {
      continue;
    }
    auto& seen = byStack[indexOf(sample.stack)];
    if (seen == nullptr) {
      const auto error = describeError(names, sample.stack);
      seen = &errors.try_emplace(withoutLines(error), Occurrences{error}).first->second;
    }
    seen->steps.insert(sample.time);
    addTo(seen->routes[routeKeyOf(names.contexts[sample.context])], sample.ticks);
  }
  return errors;
}

// How many a route's earlier requests would have had, at one a request at most.
double missedBefore(const History& history, const RouteKey& route, Second first,
                    std::uint64_t count) {
  const auto found = history.routes.find(route);
  if (found == history.routes.end()) {
    return 0;
  }
  std::array<double, 2> requests{};
  for (const auto& [time, work] : ofAllReleases(found->second)) {
    requests.at(time < first ? 0 : 1) += work.requests;
  }
  return requests[1] > 0 ? requests[0] * std::min(1.0, static_cast<double>(count) / requests[1])
                         : 0;
}

// The release that had just taken over, if any.
std::string releaseJustBefore(const History& history, const std::string& service, Second time) {
  for (const auto& deploy : history.deploys) {
    if (deploy.service == service && deploy.time <= toUnixTime(time) &&
        deploy.time >= toUnixTime(time - history.step)) {
      return " since release " + briefName(deploy.release);
    }
  }
  return {};
}

}  // namespace

void checkNewErrors(Survey& survey) {
  const auto& least = thresholds::kNewError;
  const auto& history = survey.history;
  for (const auto& [key, seen] : occurrencesIn(survey)) {
    const auto first = *seen.steps.begin();
    // Running out of memory or time is a finding whether it is new or not.
    if (first + history.step <= survey.selector.since || !key.cause.empty() ||
        static_cast<double>(seen.steps.size()) < least.steps) {
      continue;
    }
    std::uint64_t count = 0;
    double missed = 0;
    for (const auto& [route, times] : seen.routes) {
      addTo(count, times);
      missed += missedBefore(history, route, first, times);
    }
    if (static_cast<double>(count) < least.count || missed < least.missed) {
      continue;
    }
    const auto& [route, most] =
        *std::ranges::max_element(seen.routes, {}, [](auto& each) { return each.second; });
    const auto& error = seen.error;
    survey.add(
        {.kind = "new_error",
         .severity = Severity::kRegression,
         .harm = static_cast<double>(count),
         .cause = fmt::format("{} {}", errorAndPlace(key), key.function),
         .route = route,
         .text = fmt::format("The {} is new{}, and has occurred {}, {}on {}", errorInWords(error),
                             releaseJustBefore(history, route[0], first), counted(count, "time"),
                             most < count ? "most often " : "", survey.nameOf(route)),
         .figures = {{"count", static_cast<double>(count)}},
         .evidence = {.view = "errors",
                      .error = error,
                      .place = CodePlace{error.function, error.file, error.line},
                      .measure = "errors",
                      .began = toUnixTime(first)},
         .command = "errors"});
  }
}

}  // namespace hotframe
