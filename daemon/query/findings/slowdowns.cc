// Routes that have become slower, with a release or at some moment. The history only says where to
// look, and diff decides.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "daemon/profile/method.h"
#include "daemon/query/diff/diff.h"
#include "daemon/query/findings/commands.h"
#include "daemon/query/findings/survey.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

using thresholds::kSlower;

// These limit the work of one answer. The first is for each service.
constexpr int kMostMoments = 3;
constexpr std::size_t kMostBlamed = 3;

struct Slowdown {
  RouteKey route;
  std::string release;  // if it came with one
  double began = 0;
  std::array<std::string, 2> sides;
  double harm = 0;
  DiffRow change;
};

// Of as many of the first steps as have that many requests.
StepWork leadingWork(auto step, auto end, double requests) {
  StepWork sum;
  for (; step != end && sum.requests < requests; ++step) {
    sum.add(step->second);
  }
  return sum;
}

StepWork workOf(const WorkOverTime& steps) {
  return leadingWork(steps.begin(), steps.end(), INFINITY);
}

double meanOf(const StepWork& work) { return work.seconds / work.requests; }

// The time that the rise has cost, if it is worth asking diff about. A rise that is over, or that
// began later, is not one of this moment. Diff allows for the machine's speed and this cannot, so
// it asks for less.
double harmOfRise(const WorkOverTime& before, const WorkOverTime& after) {
  const auto base = workOf(before);
  const auto next = workOf(after);
  if (std::min(base.requests, next.requests) < kSlower.requests) {
    return 0;
  }
  const double rise = meanOf(next) - meanOf(base);
  const double third = next.requests / 3;
  const double lasting = std::min(meanOf(leadingWork(after.begin(), after.end(), third)),
                                  meanOf(leadingWork(after.rbegin(), after.rend(), third)));
  return rise >= kSlower.seconds / 2 && lasting >= (1 + kSlower.lastingRise) * meanOf(base)
             ? rise * next.requests
             : 0;
}

// Where the two means lie furthest apart, for the requests that each rests on.
std::optional<Second> momentOfRise(const WorkOverTime& steps) {
  const auto all = workOf(steps);
  StepWork before;
  std::optional<Second> best;
  double most = 0;
  for (const auto& [time, work] : steps) {
    const StepWork after{all.requests - before.requests, all.seconds - before.seconds};
    if (std::min(before.requests, after.requests) >= kSlower.requests) {
      const double clarity =
          (meanOf(after) - meanOf(before)) * std::sqrt(before.requests * after.requests);
      best = clarity > most ? time : best;
      most = std::max(most, clarity);
    }
    before.add(work);
  }
  return best;
}

// The first requests after a start or a deploy compile the code and fill caches. Their noise would
// hide a real change, so their step is left out if enough requests remain.
WorkOverTime warmedUp(WorkOverTime steps) {
  const auto first =
      std::ranges::find_if(steps, [](auto& step) { return step.second.requests > 0; });
  if (first != steps.end() && workOf(steps).requests - first->second.requests >= kSlower.requests) {
    steps.erase(steps.begin(), std::next(first));
  }
  return steps;
}

std::string sideText(const History& history, const WorkOverTime& steps, Second until,
                     const std::string& release = "") {
  const auto since = std::max(history.selector.since, steps.begin()->first);
  return fmt::format("{}..{}{}{}", since.time_since_epoch().count(),
                     until.time_since_epoch().count(), release.empty() ? "" : ",release=",
                     absl::StrReplaceAll(release, {{"\\", "\\\\"}, {",", "\\,"}}));
}

// The harm of either is 0 if there is no such rise.
Slowdown riseWithRelease(const History& history, const RouteKey& route,
                         const WorkByRelease& releases) {
  const auto& deploys = history.deploys;
  const auto deploy =
      std::ranges::find(deploys.rbegin(), deploys.rend(), route[0], &Deploy::service);
  if (deploy == deploys.rend() || !releases.contains(deploy->previous) ||
      !releases.contains(deploy->release)) {
    return {};
  }
  const auto before = warmedUp(releases.at(deploy->previous));
  const auto after = warmedUp(releases.at(deploy->release));
  const auto end = history.selector.until;
  return {route,
          deploy->release,
          deploy->time,
          {sideText(history, before, end, deploy->previous),
           sideText(history, after, end, deploy->release)},
          harmOfRise(before, after)};
}

Slowdown riseAtSomeMoment(const History& history, const RouteKey& route,
                          const WorkByRelease& releases) {
  const auto steps = ofAllReleases(releases);
  const auto moment = momentOfRise(steps);
  if (!moment) {
    return {};
  }
  const auto before = warmedUp({steps.begin(), steps.find(*moment)});
  const WorkOverTime after(steps.find(*moment), steps.end());
  return {route,
          "",
          toUnixTime(*moment),
          {sideText(history, before, *moment), sideText(history, after, history.selector.until)},
          harmOfRise(before, after)};
}

DiffAnswer compareSidesOf(Survey& survey, const Slowdown& slowdown, const RouteKey& scope,
                          Parameters::Entry how) {
  auto parameters = survey.parametersOf(scope);
  parameters.add("base", slowdown.sides[0]);
  parameters.add("new", slowdown.sides[1]);
  parameters.add("limit", "0");
  parameters.add("noise", "1");
  parameters.add(std::move(how.first), std::move(how.second));
  auto answer = diff(survey.source, parameters);
  survey.partial = survey.partial || answer.partial;
  return answer;
}

bool isSure(const DiffRow& change) {
  return change.verdict == "slower" &&
         change.lowSeconds >= kSlower.lastingRise * change.baseSeconds;
}

// Compares the service's routes between the first suspect's sides, and moves the suspects that have
// risen enough to `risen`. Those of other sides stay for their own turn, unless the rise is sure.
void measure(Survey& survey, std::vector<Slowdown>& suspects, std::vector<Slowdown>& risen) {
  const auto first = suspects.front();
  const auto answer = compareSidesOf(survey, first, {first.route[0]}, {"by", "route"});
  std::erase_if(suspects, [&](const Slowdown& suspect) {
    Context context{.route = suspect.route[1]};
    setMethod(context, suspect.route[2]);
    const auto row = std::ranges::find(answer.rows, routeWithMethod(context), &DiffRow::name);
    const bool isItsTurn = suspect.sides == first.sides;
    if (row == answer.rows.end() || !row->baseLatency || !row->newLatency ||
        row->verdict == "failing" ||
        row->changeSeconds < std::max(kSlower.seconds, kSlower.rise * row->baseSeconds) ||
        !(isItsTurn || isSure(*row))) {
      return isItsTurn;
    }
    risen.push_back({suspect.route, first.release, first.began, first.sides,
                     row->changeSeconds * static_cast<double>(row->newLatency->requests), *row});
    return true;
  });
}

std::vector<Slowdown> slowdownsOf(Survey& survey, const std::string& service) {
  std::vector<Slowdown> risen;
  const auto& routes = survey.history.routes;
  for (const auto riseOf : {riseWithRelease, riseAtSomeMoment}) {
    std::vector<Slowdown> suspects;
    for (auto at = routes.lower_bound({service}); at != routes.end() && at->first[0] == service;
         ++at) {
      if (hasTellingRequests(survey.sumOf(at->first).row) &&
          std::ranges::count(risen, at->first, &Slowdown::route) == 0) {
        if (auto suspect = riseOf(survey.history, at->first, at->second); suspect.harm > 0) {
          suspects.push_back(std::move(suspect));
        }
      }
    }
    std::ranges::stable_sort(suspects, std::greater(), &Slowdown::harm);
    for (int i = 0; i < kMostMoments && !suspects.empty(); ++i) {
      measure(survey, suspects, risen);
    }
  }
  return risen;
}

std::optional<CodePlace> culpritOf(Survey& survey, const Slowdown& slowdown) {
  const auto answer = compareSidesOf(survey, slowdown, slowdown.route, {"own", "1"});
  const auto& route = slowdown.change;
  for (const auto& row : answer.rows) {
    const bool standsOut = row.newSeconds * route.baseSeconds >=
                           kSlower.concentration * row.baseSeconds * route.newSeconds;
    if (row.verdict == "slower" && row.changeSeconds >= kSlower.blame * route.changeSeconds &&
        (standsOut || isSure(route)) && !row.file.empty() && isOwnCode({row.name, row.file})) {
      return CodePlace{row.name, row.file};
    }
  }
  return std::nullopt;
}

void addSlowdown(Survey& survey, const Slowdown& slowdown,
                 const std::optional<CodePlace>& culprit) {
  const auto& [route, release, began, sides, harm, change] = slowdown;
  survey.add(
      {.kind = "slower_route",
       .severity = Severity::kRegression,
       .harm = harm,
       .cause = culprit ? culprit->name : fmt::to_string(fmt::join(route, " ")),
       .route = route,
       .text = fmt::format("{} has become {} slower{}, from {} to {} a {}{}", survey.nameOf(route),
                           wholePercent(change.changeSeconds / change.baseSeconds),
                           release.empty() ? "" : " with release " + briefName(release),
                           formatSeconds(change.baseSeconds),
                           formatSeconds(change.baseSeconds + change.changeSeconds), nounOf(route),
                           culprit ? ", most of all in " + authorOf(*culprit) : ""),
       .figures = {{"base_seconds", change.baseSeconds},
                   {"change_seconds", change.changeSeconds},
                   {"low_seconds", change.lowSeconds},
                   {"high_seconds", change.highSeconds}},
       .evidence = {.view = "compare",
                    .place = culprit,
                    .base = sides[0],
                    .next = sides[1],
                    .began = began},
       .command = fmt::format("diff {} {}{}", shellWord(sides[0]), shellWord(sides[1]),
                              culprit ? " --own" : "")});
}

}  // namespace

void checkSlowdowns(Survey& survey) {
  std::vector<Slowdown> slowdowns;
  for (const auto& service : survey.services) {
    std::ranges::move(slowdownsOf(survey, service), std::back_inserter(slowdowns));
  }
  std::ranges::stable_sort(slowdowns, std::greater(), &Slowdown::harm);
  // A few slow requests blur a route's mean, but hardly the time of the one function that changed.
  std::map<bool, std::size_t> tried;
  for (const auto& slowdown : slowdowns) {
    const bool isSureByItself = isSure(slowdown.change);
    const auto culprit =
        tried[isSureByItself]++ < kMostBlamed ? culpritOf(survey, slowdown) : std::nullopt;
    if (isSureByItself || culprit) {
      addSlowdown(survey, slowdown, culprit);
    }
  }
}

}  // namespace hotframe
