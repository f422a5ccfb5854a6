#include "daemon/query/findings/findings.h"

#include <fmt/core.h>

#include "daemon/query/findings/survey.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

void countWhatWasSeen(const Survey& survey, FindingsAnswer& answer) {
  answer.services = survey.services.size();
  answer.samples = survey.calls.totals().ticksOfTime();
  for (const auto& [key, sum] : survey.routes) {
    answer.routes += sum.row.requests > 0 ? 1 : 0;
    addTo(answer.requests, sum.row.requests);
    for (const auto& total : sum.row.calls) {
      addTo(answer.calls, total.count);
    }
  }
  answer.lookedAt = fmt::format(
      "Looked at {} on {} of {}{}, with {}, {} and {}.", counted(answer.requests, "request"),
      counted(answer.routes, "route"), counted(answer.services, "service"),
      answer.hosts > 1 ? " on " + counted(answer.hosts, "host") : "",
      counted(answer.samples, "sample"), counted(answer.calls, "call"),
      counted(answer.errors, "error"));
}

}  // namespace

FindingsAnswer findings(const Source& source, const Parameters& parameters) {
  const auto asked = parseSelector(parameters);
  const auto limit = parseLimit(parameters);
  FindingsAnswer answer;
  answer.rules = findingRules();
  if (!source.unit(asked).isSampledTime()) {
    answer.note = "findings need time and requests, and this file has neither";
    return answer;
  }
  Survey survey(source, parameters);
  if (survey.routes.empty()) {
    answer.partial = survey.calls.partial();
    answer.note = explainNoSamples(source, survey.selector);
    return answer;
  }
  answer.errors = checkFailures(survey);
  if (static_cast<double>(answer.errors) >= thresholds::kNewError.count) {
    checkNewErrors(survey);
  }
  checkSlowdowns(survey);
  checkGrowth(survey);
  checkCalls(survey);
  checkCode(survey);
  answer.hosts = checkCores(survey);
  countWhatWasSeen(survey, answer);

  answer.partial = survey.partial || survey.calls.partial();
  answer.rows = survey.takeFindings();
  answer.rowCount = answer.rows.size();
  answer.rows.resize(std::min(limit, answer.rows.size()));
  answer.note = joinNotes(
      answer.requests == 0 ? "no request or job has ended, and most findings are about those" : "",
      caveatsOf(source, survey.selector));
  if (asked.choosesAmongSamples()) {
    answer.note = joinNotes(
        "findings are about whole requests, so the choice of time, focus and ignore does not apply "
        "to them",
        answer.note);
  }
  return answer;
}

}  // namespace hotframe
