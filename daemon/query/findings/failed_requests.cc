// Routes whose requests fail, and requests that run out of memory or time.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/query/errors/error_rows.h"
#include "daemon/query/errors/request_facts.h"
#include "daemon/query/findings/commands.h"
#include "daemon/query/findings/survey.h"
#include "daemon/query/named_request.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

// Kept requests of one route that failed alike.
struct FailedAlike {
  std::uint64_t count = 0;
  Outcome outcome{};
  std::string key;  // of the slowest
  std::optional<ErrorPlace> error;
  std::optional<CodePlace> place;

  std::string cause() const {
    const auto where = error ? errorAndPlace(*error) : place ? place->name : "";
    return fmt::format("{} {}", nameOf(outcome), where);
  }
};

// Asks the source once for each outcome, and only when that is wanted.
class KeptFailures {
 public:
  explicit KeptFailures(Survey& survey) : survey_(survey) {}

  // The way in which most of them failed. Its count is 0 if none was kept.
  FailedAlike commonest(const RouteKey& route, std::initializer_list<Outcome> outcomes) {
    FailedAlike most;
    for (const auto outcome : outcomes) {
      if (read_.insert(outcome).second) {
        read(outcome);
      }
      for (const auto& [cause, alike] : routes_[{route, outcome}]) {
        most = alike.count > most.count ? alike : most;
      }
    }
    return most;
  }

 private:
  void read(Outcome outcome) {
    // Only its timeline tells where a killed request was.
    const bool isKilled = outcome == Outcome::kKilled;
    auto [profile, partial, subset] =
        findRealRequests(survey_.source, {.selector = survey_.selector,
                                          .limit = isKilled ? 200U : 2000U,
                                          .timelines = isKilled,
                                          .outcome = outcome});
    survey_.partial = survey_.partial || partial;
    if (isKilled) {
      keepSampledSteps(profile, /*own=*/false);
    }
    const auto& names = profile.dictionary;
    for (const auto& request : profile.records.requests) {
      RequestRow row;
      addLeadingFacts(request, names, row);
      if (isKilled && !request.steps.empty()) {
        row.errorCaller =
            ownFrameOf(names, std::ranges::max(request.steps, {}, &Step::start).stack);
      }
      const FailedAlike one{0, outcome, keyOf(request), row.error, row.errorCaller};
      auto& causes = routes_[{routeKeyOf(names.contexts[request.context]), outcome}];
      ++causes.try_emplace(one.cause(), one).first->second.count;
    }
  }

  Survey& survey_;
  std::set<Outcome> read_;
  std::map<std::pair<RouteKey, Outcome>, std::map<std::string, FailedAlike>> routes_;
};

Suspect failureSuspect(std::string kind, const RouteKey& route, const RouteRow& row,
                       std::uint64_t failed, const FailedAlike& kept) {
  const bool isKept = kept.count > 0;
  return {.kind = std::move(kind),
          .severity = Severity::kFailure,
          .harm = static_cast<double>(failed),
          .cause = kept.error || kept.place ? kept.cause() : fmt::to_string(fmt::join(route, " ")),
          .route = route,
          .figures = {{"failed", static_cast<double>(failed)},
                      {"requests", static_cast<double>(row.requests)}},
          .evidence = {.view = isKept ? "request" : "errors",
                       .error = kept.error,
                       .request = kept.key,
                       .place = kept.place,
                       .measure = kept.error ? "errors" : ""},
          .command = isKept ? "request " + shellWord(kept.key) : "errors"};
}

// "3 of 40 requests"
std::string partOfRequests(const RouteKey& route, const RouteRow& row, std::uint64_t failed) {
  return fmt::format("{} of {}", formatAmount(static_cast<double>(failed), ""),
                     counted(std::max(row.requests, failed), nounOf(route)));
}

void addFatal(Survey& survey, KeptFailures& kept, const RouteKey& route, Outcome outcome,
              std::uint64_t failed) {
  const auto& row = survey.sumOf(route).row;
  const auto alike = kept.commonest(route, {outcome});
  auto suspect = failureSuspect(std::string(nameOf(outcome)), route, row, failed, alike);
  suspect.text =
      fmt::format("{} ran {} in {}{}", survey.nameOf(route),
                  outcome == Outcome::kTimeout ? "past PHP's time limit" : "out of memory",
                  partOfRequests(route, row, failed),
                  alike.place ? ", while in " + authorOf(*alike.place) : "");
  survey.add(std::move(suspect));
}

void addFailing(Survey& survey, KeptFailures& kept, const RouteKey& route, std::uint64_t failed) {
  const auto& row = survey.sumOf(route).row;
  const auto alike = kept.commonest(route, {Outcome::kError, Outcome::kKilled});
  auto suspect = failureSuspect("failing_route", route, row, failed, alike);
  suspect.text =
      fmt::format("{} failed in {}", survey.nameOf(route), partOfRequests(route, row, failed));
  // Only some are kept, so the others may have failed of something else.
  const auto* const such = alike.count < failed ? "for example " : "";
  if (alike.outcome == Outcome::kKilled) {
    suspect.text += fmt::format(", {}because its process was killed{}", such,
                                alike.place ? " while in " + authorOf(*alike.place) : "");
  } else if (alike.error) {
    suspect.text += fmt::format(", {}with the {}", such, errorInWords(*alike.error));
  }
  survey.add(std::move(suspect));
}

}  // namespace

std::uint64_t checkFailures(Survey& survey) {
  std::uint64_t errors = 0;
  std::map<RouteKey, std::map<Outcome, std::uint64_t>> fatal;
  for (const auto& row : countErrors(survey.calls)) {
    addTo(errors, row.count);
    if (!row.error.cause.empty()) {
      const auto outcome =
          row.error.cause == nameOf(Outcome::kTimeout) ? Outcome::kTimeout : Outcome::kOutOfMemory;
      for (const auto& route : row.routes) {
        addTo(fatal[{route.service, route.route, route.method}][outcome], route.count);
      }
    }
  }

  KeptFailures kept(survey);
  for (const auto& [route, sum] : survey.routes) {
    auto failed = sum.row.errors;
    for (const auto& [outcome, count] : fatal[route]) {
      addFatal(survey, kept, route, outcome, count);
      failed -= std::min(failed, count);
    }
    const auto& least = thresholds::kFailing;
    const double share =
        static_cast<double>(failed) / std::max(1.0, static_cast<double>(sum.row.requests));
    if (share >= (static_cast<double>(failed) >= least.count ? least.share : least.shareOfFew)) {
      addFailing(survey, kept, route, failed);
    }
  }
  return errors;
}

}  // namespace hotframe
