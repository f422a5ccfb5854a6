#include "daemon/query/diff/parts.h"

#include <algorithm>
#include <cmath>

#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

void measureDrift(ComparedPart& part, const Parameters& parameters) {
  // Code that takes turns on a core finds its caches cold, which the fixed work does not. That
  // costs between nothing and twice this much, times the square of the share of waiting.
  constexpr double kCostOfTurns = 0.2;
  const auto& base = part.sides[0]->totals;
  const auto& next = part.sides[1]->totals;
  // Code does not slow down just as the fixed work does. A machine whose speed has changed is
  // shared, and over minutes its neighbours' use of caches and memory changes too, unmeasured.
  const double apart =
      std::max(base.speedSince, next.speedSince) - std::min(base.speedUntil, next.speedUntil);
  const double speedMismatch = apart > 60 ? 0.4 : 0.08;
  part.isMeasured = base.speed > 0.0 && next.speed > 0.0;
  if (part.isMeasured) {
    const double most = std::log1p(parameters.parse("max-drift", parseShare).value_or(1e3));
    const double bySpeed = std::log(base.speed.value_or(1) / next.speed.value_or(1));
    const double byTurns = kCostOfTurns * (std::pow(part.scales[1].contention, 2) -
                                           std::pow(part.scales[0].contention, 2));
    part.drift = {std::exp(std::clamp(bySpeed + byTurns, -most, most)),
                  std::min(std::hypot(base.speedError, next.speedError), most),
                  std::min(std::hypot(speedMismatch * bySpeed, byTurns), most)};
  }
}

// Runs that are slow as a whole show in the total more than the sum of its rows lets on.
EstimatePair allowingForRuns(EstimatePair total, const ComparedPart& part) {
  const auto& [base, next] = part.scales;
  total.base.allowForRuns(part.sides[0]->totals.runVariance, base.runs);
  total.next.allowForRuns(
      part.sides[1]->totals.runVariance * std::pow(base.divisor / next.divisor, 2), next.runs);
  return total;
}

EstimatePair totalOf(const ComparedPart& part, Per per, const std::string& unit,
                     const Parameters& parameters) {
  const auto& [base, next] = part.sides;
  if (per == Per::kRequest) {
    std::array scales{SideScale(base->routes, base->totals.states, unit),
                      SideScale(next->routes, next->totals.states, unit)};
    return estimateOfRoutes(pairMeasures(base->routes, next->routes), scales);
  }
  const bool isWhole = dependsOnSpeed(unit) && !parseSelector(parameters).choosesAmongSamples();
  const auto all = [&](int side) {
    const auto& scale = part.scales[side];
    const double unsure = isWhole ? 1 - scale.total / part.sides[side]->totals.totalSeconds : 1;
    return estimateOfAll(part.sides[side]->measures, scale, std::clamp(unsure, 0.0, 1.0));
  };
  return {all(0), all(1) * (part.scales[0].divisor / part.scales[1].divisor)};
}

// The internal function that has most of the change, if one has.
std::string insideChange(const MeasurePair& pair, const std::array<SideScale, 2>& scales,
                         double change) {
  std::map<std::string, double> changes;
  for (const int side : {0, 1}) {
    if (const auto* measure = side == 0 ? pair.base : pair.next) {
      for (const auto& callee : measure->inside) {
        changes[callee.name] += (side == 0 ? -1 : 1) * callee.selfSeconds / scales[side].divisor;
      }
    }
  }
  for (const auto& [name, part] : changes) {
    if (change != 0 && part / change > 0.5) {
      return name;
    }
  }
  return {};
}

void setChange(DiffRow& row, const EstimatePair& estimates, Interval interval) {
  row.verdict = interval.low > 0 ? "slower" : interval.high < 0 ? "faster" : "noise";
  row.baseSeconds = estimates.base.amount();
  row.newSeconds = estimates.next.amount();
  row.changeSeconds = interval.change;
  row.lowSeconds = interval.low;
  row.highSeconds = interval.high;
}

DiffRow rowOfPair(const MeasurePair& pair, const EstimatePair& estimates, Interval interval) {
  const auto& measure = pair.next != nullptr ? *pair.next : *pair.base;
  DiffRow row{measure.name, measure.file, measure.line, measure.service};
  if (measure.latency && (pair.base == nullptr || pair.next == nullptr)) {
    setChange(row, estimates, {});
    row.verdict = pair.base == nullptr ? "added" : "removed";
  } else {
    setChange(row, estimates, interval);
  }
  if (pair.base != nullptr) {
    row.baseName = pair.base->name;
    row.baseLatency = pair.base->latency;
  }
  row.newLatency = pair.next != nullptr ? pair.next->latency : std::nullopt;
  return row;
}

// How much a function's time per request may have grown only because the routes' mix has changed.
double growthByMix(const ComparedPart& part) {
  double growth = 0;
  for (const auto& [base, next] : pairMeasures(part.sides[0]->routes, part.sides[1]->routes)) {
    if (base != nullptr && next != nullptr && base->latency && next->latency) {
      const double before = static_cast<double>(base->latency->requests) / part.scales[0].divisor;
      const double after = static_cast<double>(next->latency->requests) / part.scales[1].divisor;
      growth += after > before && before > 0
                    ? (after / before - 1) * (base->cpuSeconds + base->otherSeconds)
                    : 0;
    }
  }
  return growth / part.scales[0].divisor;
}

// A function that only the new side has may be one that is gone, under another name.
double largestThatIsGone(const ComparedPart& part) {
  double largest = 0;
  for (std::size_t i = 0; i < part.pairs.size(); ++i) {
    if (part.pairs[i].next == nullptr) {
      largest = std::max(largest, part.estimates[i].base.amount());
    }
  }
  return largest;
}

void addTotal(const std::vector<ComparedPart>& parts, Changes& changes) {
  EstimatePair measured;
  Estimate adjusted;
  double work = 0;
  double deviation = 0;
  double mismatch = 0;
  for (const auto& part : parts) {
    if (part.isOnBothSides()) {
      const auto next = part.drift.undo(part.total.next);
      const double cpu = std::min(part.total.base.scalable, next.scalable);
      measured.base += part.total.base;
      measured.next += part.total.next;
      adjusted += next;
      work += part.scales[0].divisor;
      deviation += std::hypot(part.drift.error, part.drift.mismatch) * cpu;
      mismatch += part.drift.mismatch * cpu;
    }
  }
  if (const double whole = measured.base.amount(); whole > 0) {
    const auto base = measured.base * (1 / work);
    const auto intervalAt = [&](double confidence) {
      return intervalOfTotal({base, adjusted * (1 / work)}, deviation / work, confidence);
    };
    auto& row = changes.total.emplace(DiffRow{"[total]"});
    setChange(row, {base, measured.next * (1 / work)}, intervalAt(0.95));
    row.share = row.changeSeconds / row.baseSeconds;
    changes.leastTotalShare = row.verdict == "slower" ? intervalAt(0.8).low / row.baseSeconds : 0;
    changes.hiddenShare = mismatch / whole;
  }
}

}  // namespace

std::vector<ServicePair> pairServices(const SideAnswer& base, const SideAnswer& next) {
  static const MeasuredTime kLacking;
  if (base.services.size() == 1 && next.services.size() == 1) {
    return {{base.services.data(), next.services.data()}};
  }
  std::map<std::string_view, ServicePair> byName;
  for (const int side : {0, 1}) {
    for (const auto& service : (side == 0 ? base : next).services) {
      byName.try_emplace(service.service, ServicePair{&kLacking, &kLacking}).first->second[side] =
          &service;
    }
  }
  std::vector<ServicePair> pairs;
  pairs.reserve(byName.size());
  for (const auto& [name, pair] : byName) {
    pairs.push_back(pair);
  }
  return pairs;
}

std::vector<ComparedPart> partsOf(const SideAnswer& base, const SideAnswer& next, Per per,
                                  bool byRoute, const Parameters& parameters) {
  std::vector<ComparedPart> parts;
  for (const auto& sides :
       per == Per::kRequest ? pairServices(base, next) : std::vector{ServicePair{&base, &next}}) {
    const auto& before = byRoute ? sides[0]->routes : sides[0]->measures;
    const auto& after = byRoute ? sides[1]->routes : sides[1]->measures;
    ComparedPart part{sides,
                      {SideScale(before, sides[0]->totals.states, base.unit),
                       SideScale(after, sides[1]->totals.states, base.unit)}};
    if (!byRoute && !part.isOnBothSides()) {
      continue;
    }
    for (const int side : {0, 1}) {
      const auto& totals = sides[side]->totals;
      const auto work = per == Per::kRequest ? totals.requests : totals.runs;
      part.scales[side].divisor = std::max(1.0, static_cast<double>(work));
      part.scales[side].runs = static_cast<double>(totals.runs);
    }
    if (per == Per::kShare) {
      part.scales[1].divisor = part.scales[0].divisor * part.scales[1].total / part.scales[0].total;
    }
    part.pairs = pairMeasures(before, after);
    for (const auto& pair : part.pairs) {
      part.estimates.push_back(estimatesOf(pair, part.scales, per));
    }
    if (per != Per::kShare) {
      part.total = allowingForRuns(totalOf(part, per, base.unit, parameters), part);
      measureDrift(part, parameters);
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

Changes changesOf(const std::vector<ComparedPart>& parts, Per per) {
  double whole = 0;
  for (const auto& part : parts) {
    whole += part.scales[0].total;
  }
  Changes changes;
  for (const auto& part : parts) {
    const auto intervals =
        per == Per::kShare ? intervalsOfShares(part.estimates)
                           : intervalsOf(part.estimates, part.drift, part.scales[0].total / whole);
    const double byMix = per == Per::kRequest ? growthByMix(part) : 0;
    const double gone = largestThatIsGone(part);
    for (std::size_t i = 0; i < intervals.size(); ++i) {
      auto& row =
          changes.rows.emplace_back(rowOfPair(part.pairs[i], part.estimates[i], intervals[i]));
      const double times =
          row.baseLatency ? static_cast<double>(row.baseLatency->requests) : part.scales[0].divisor;
      row.share = row.changeSeconds * times / whole;
      const double excused =
          row.baseLatency ? 0 : byMix + (part.pairs[i].base == nullptr ? gone : 0);
      changes.leastShares.push_back((row.lowSeconds - excused) * times / whole);
      row.inside = insideChange(part.pairs[i], part.scales, row.changeSeconds);
      if (parts.size() > 1 && row.service.empty()) {
        row.service = part.sides[1]->service;
      }
    }
  }
  addTotal(parts, changes);
  return changes;
}

double leftOut(const SideAnswer& side, int which, const std::vector<ComparedPart>& parts,
               double StateSeconds::*state) {
  constexpr double kRounding = 1e-6;
  double rest = side.totals.states.*state;
  for (const auto& part : parts) {
    rest -= part.isOnBothSides() ? part.sides[which]->totals.states.*state : 0;
  }
  return rest > kRounding ? rest : 0;
}

}  // namespace hotframe
