#include "daemon/query/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "daemon/query/catalog.h"
#include "daemon/query/diff/call_counts.h"
#include "daemon/query/diff/error_rises.h"
#include "daemon/query/diff/failures.h"
#include "daemon/query/diff/gate.h"
#include "daemon/query/diff/headlines.h"
#include "daemon/query/diff/selectors.h"
#include "daemon/query/diff/sides.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"

namespace hotframe {
namespace {

const std::vector<std::string_view> kPerNames{"request", "total", "share"};
const std::vector<std::string_view> kVerdictOrder{"failing", "slower",  "faster",
                                                  "added",   "removed", "noise"};

bool comparesRoutes(const Parameters& parameters) {
  return parameters.choice("by", {"function", "route"}) == 1U;
}

// Two files, which have no selector, are two runs. A selector may stand for any amount of work.
bool areRuns(const SideTotals& base, const SideTotals& next) {
  return base.selector.empty() && next.selector.empty();
}

Per choosePer(const SideAnswer& before, const SideAnswer& after, const Parameters& parameters) {
  const auto& base = before.totals;
  const auto& next = after.totals;
  const auto chosen = parameters.choice("per", kPerNames);
  if (comparesRoutes(parameters)) {
    if (chosen.value_or(0) != indexOf(Per::kRequest)) {
      throw UsageError("--per: routes are always compared per request");
    }
    return Per::kRequest;
  }
  if (chosen) {
    return static_cast<Per>(*chosen);
  }
  // A level does not add up with the work that is done.
  if (before.isLevel || after.isLevel) {
    return Per::kTotal;
  }
  if (base.requests > 0 && next.requests > 0) {
    return Per::kRequest;
  }
  return areRuns(base, next) ? Per::kTotal : Per::kShare;
}

const char* adviseTotals() { return forReader("try --per total", "compare totals"); }

std::string whyNotComparable(const SideAnswer& base, const SideAnswer& next, Per per) {
  for (const int i : {0, 1}) {
    const auto& side = i == 0 ? base : next;
    const std::string subject = i == 0 ? "the base" : "the new side";
    if (side.measures.empty()) {
      return fmt::format("{} is empty: {}", subject, side.note);
    }
    if (SideScale(side.measures, side.totals.states, side.unit).total <= 0) {
      return subject + " has no time to compare, other than waiting for a core: " +
             forReader("try --time wall", "choose Wall");
    }
    if (per == Per::kRequest && side.totals.requests == 0) {
      return subject + " has no requests: " +
             forReader("try --per total or --per share", "compare totals or shares");
    }
    if (per == Per::kRequest && side.services.empty()) {
      return subject + " is from a daemon of an earlier release: upgrade it, or " + adviseTotals();
    }
  }
  return {};
}

void noteWhatIsCompared(const SideAnswer& side, int which, const std::vector<ComparedPart>& parts,
                        Per per, SideTotals& totals) {
  for (const auto& part : parts) {
    totals.comparedSeconds += part.scales[which].total / part.scales[which].divisor;
    if (per == Per::kRequest && part.isOnBothSides()) {
      totals.serviceRequests[part.sides[which]->service] = part.sides[which]->totals.requests;
    }
  }
  for (const auto state : {&StateSeconds::cpu, &StateSeconds::blocked, &StateSeconds::runnable}) {
    totals.leftOutSeconds += leftOut(side, which, parts, state);
  }
}

// What got quicker by failing is not faster.
void markFailing(DiffAnswer& answer) {
  std::set<std::pair<std::string_view, std::string_view>> failing;
  for (const auto& rise : answer.failures) {
    failing.emplace(rise.service, rise.route);
  }
  for (auto& row : answer.rows) {
    if (row.newLatency && row.baseLatency && failing.contains({row.service, row.name})) {
      row.verdict = "failing";
    }
  }
  if (answer.total && answer.total->verdict == "faster" && !failing.empty()) {
    answer.total->verdict = "failing";
  }
}

// Every row, in no order.
DiffAnswer compareAll(const SideAnswer& base, const SideAnswer& next,
                      const Parameters& parameters) {
  if (base.unit != next.unit) {
    throw UsageError(
        fmt::format("the base is in {} and the new side in {}: they cannot be compared",
                    quote(base.unit), quote(next.unit)));
  }
  const auto per = choosePer(base, next, parameters);
  const bool byRoute = comparesRoutes(parameters);
  parameters.parse("max-drift", parseShare);  // a wrong one is refused even where it is not needed
  DiffAnswer answer{{base.partial || next.partial, whyNotComparable(base, next, per)},
                    base.unit,
                    byRoute ? "route" : "function",
                    std::string(kPerNames[indexOf(per)]),
                    base.totals,
                    next.totals};
  if (base.estimatedFrom || next.estimatedFrom) {
    answer.estimatedFrom = std::min(base.estimatedFrom.value_or(1), next.estimatedFrom.value_or(1));
  }
  answer.failures = failureRises(base, next, areRuns(base.totals, next.totals));

  std::vector<ComparedPart> parts;
  if (answer.note.empty()) {
    parts = partsOf(base, next, per, byRoute, parameters);
    answer.note = parts.empty()
                      ? std::string(
                            "no service has samples in requests on both sides: choose one "
                            "for each side, or ") +
                            adviseTotals()
                  : base.note == next.note ? base.note
                                           : joinNotes(base.note, next.note);
  }
  std::array machines{&base.totals, &next.totals};
  if (!parts.empty()) {
    noteWhatIsCompared(base, 0, parts, per, answer.base);
    noteWhatIsCompared(next, 1, parts, per, answer.next);
    // Services may run on different hosts. The one that computes most speaks for the machine.
    const auto& busiest = *std::max_element(
        parts.begin(), parts.end(),
        [](const auto& a, const auto& b) { return a.total.base.scalable < b.total.base.scalable; });
    machines = {&busiest.sides[0]->totals, &busiest.sides[1]->totals};
    answer.speed = busiest.drift.factor;
  }

  const auto changes = changesOf(parts, per);
  answer.rows = changes.rows;
  answer.total = changes.total;
  const std::array cpuLeftOut{leftOut(base, 0, parts, &StateSeconds::cpu),
                              leftOut(next, 1, parts, &StateSeconds::cpu)};
  applyGate({parts, changes, per, cpuLeftOut}, parameters, answer);
  answer.errorRises = errorRises(base, next, areRuns(base.totals, next.totals));
  compareCalls(base, next, areRuns(base.totals, next.totals), parameters, answer);
  markFailing(answer);
  describeDiff(machines, parameters, answer);
  for (const auto& row : answer.rows) {
    if (row.verdict != "noise") {
      ++answer.changeCount;
    } else if (row.baseSeconds + row.newSeconds > 0) {
      ++answer.noiseCount;
    }
  }
  return answer;
}

}  // namespace

std::vector<std::string_view> diffParameters() {
  return selectorAnd({"measure", "base", "new", "at", "window", "by", "per", "noise", "fail-over",
                      "fail-over-calls", "max-drift", "limit", "own"});
}

SideAnswer diffSide(const Source& source, const Parameters& parameters) {
  return measureSide(source, parameters, comparesRoutes(parameters));
}

DiffAnswer compareSides(const SideAnswer& base, const SideAnswer& next,
                        const Parameters& parameters) {
  const bool withNoise = isSwitchedOn(parameters, "noise");
  const auto limit = parseLimit(parameters);
  auto answer = compareAll(base, next, parameters);
  auto& rows = answer.rows;
  std::erase_if(rows, [&](const DiffRow& row) {
    return row.verdict == "noise" && (!withNoise || row.baseSeconds + row.newSeconds <= 0);
  });
  const auto order = [](const DiffRow& row) {
    const auto rank = std::find(kVerdictOrder.begin(), kVerdictOrder.end(), row.verdict);
    // Noise is in the order of how nearly it is real.
    const double size = row.verdict == "noise"
                            ? row.changeSeconds / std::max(row.highSeconds - row.lowSeconds, 1e-12)
                            : row.share;
    return std::tuple(row.verdict != "failing", !row.over, rank, -std::abs(size),
                      std::string_view(row.name));
  };
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const DiffRow& a, const DiffRow& b) { return order(a) < order(b); });
  rows.resize(std::min(rows.size(), limit));
  return answer;
}

DiffAnswer diff(const Source& source, const Parameters& parameters) {
  const auto texts = sideTexts(parameters);
  const std::array asked{sideParameters(parameters, texts[0]),
                         sideParameters(parameters, texts[1])};
  std::array sides{diffSide(source, asked[0]), diffSide(source, asked[1])};
  sides[0].totals.selector = texts[0];
  sides[1].totals.selector = texts[1];
  return compareSides(sides[0], sides[1], parameters);
}

}  // namespace hotframe
