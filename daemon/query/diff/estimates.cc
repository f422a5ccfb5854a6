#include "daemon/query/diff/estimates.h"

#include <algorithm>
#include <cmath>

namespace hotframe {
namespace {

// The variance of a measure's sum as its batches show it, or 0 where they cannot.
double varianceOfBatches(const RowSums& measure, double sideTotal, Per per) {
  // In fewer, a program's phases would pass for noise. In a whole run they always would.
  // A function's time per request has nothing else to go by.
  constexpr std::uint32_t kFewest = 8;
  // But to a subset they are noise, since it catches some phases and misses others.
  if (measure.isEstimate && per != Per::kRequest) {
    return measure.varianceByTotal;
  }
  if (per == Per::kTotal ||
      (measure.batches < kFewest && (per == Per::kShare || measure.latency))) {
    return 0;
  }
  if (per == Per::kShare) {
    return measure.varianceByTotal;
  }
  // Measured against the other functions, it is free of the machine's changes of pace.
  const double rest = 1 - (measure.cpuSeconds + measure.otherSeconds) / sideTotal;
  return measure.latency || rest < 0.5
             ? measure.varianceByRequests
             : std::min(measure.varianceByRequests, measure.varianceByTotal / (rest * rest));
}

}  // namespace

SideScale::SideScale(const std::vector<RowSums>& measures, const StateSeconds& states,
                     const std::string& unit) {
  double ticks = 0;
  for (const auto& measure : measures) {
    total += measure.cpuSeconds + measure.otherSeconds;
    ticks += static_cast<double>(measure.ticks);
  }
  tick = ticks > 0 ? total / ticks : 0;
  constexpr double kStallSeconds = 0.0025;
  stall = unit == "seconds" ? kStallSeconds : 0;
  contention = states.runnable > 0 ? states.runnable / (states.cpu + states.runnable) : 0;
}

EstimatePair estimatesOf(const MeasurePair& pair, const std::array<SideScale, 2>& scales, Per per) {
  static const RowSums kAbsent;
  const std::array measures{pair.base != nullptr ? pair.base : &kAbsent,
                            pair.next != nullptr ? pair.next : &kAbsent};
  std::array<double, 2> sums{};
  std::array<double, 2> divisors{};
  for (const int side : {0, 1}) {
    const auto& latency = measures[side]->latency;
    sums[side] = measures[side]->cpuSeconds + measures[side]->otherSeconds;
    divisors[side] = latency ? static_cast<double>(latency->requests) : scales[side].divisor;
  }

  std::array<Estimate, 2> estimates;
  for (const int side : {0, 1}) {
    const auto& measure = *measures[side];
    const double divisor = divisors[side];
    double tick =
        measure.ticks > 0 ? sums[side] / static_cast<double>(measure.ticks) : scales[side].tick;
    // A ticker that waits for a core too puts the ticks that it missed on one stack.
    constexpr double kMissedSeconds = 1e-3;
    tick = tick > 0 ? std::max(tick, kMissedSeconds * scales[side].contention) : 0;
    // A count that is low by chance is not the more certain for it.
    const double expected = (sums[0] + sums[1]) * divisor / (divisors[0] + divisors[1]);
    double floor = (std::max(sums[side], expected) + tick / 2) * tick + measure.clusterVariance;
    floor = std::max(floor, scales[side].stall * scales[side].stall);
    double doubt = 0;
    if (measure.latency) {
      // One request says nothing of how they vary.
      floor += divisor < 2 ? sums[side] * sums[side] : 0;
      doubt = floor * floor / std::max(divisor - 1, 1.0);
    }
    // Only what exceeds the floor is estimated, and the floor is worth a few batches itself.
    const double excess =
        std::max(0.0, varianceOfBatches(measure, scales[side].total, per) - floor);
    doubt += excess * excess / (4 + 2.0 * measure.batches / 3);
    // Shares all shrink alike when one grows, be they CPU time or not.
    const double scalable = per == Per::kShare ? sums[side] : measure.cpuSeconds;
    estimates[side] = {scalable / divisor, (sums[side] - scalable) / divisor,
                       (floor + excess) / std::pow(divisor, 2), doubt / std::pow(divisor, 4)};
    estimates[side].allowForRuns(measure.runVariance / std::pow(divisor, 2), scales[side].runs);
  }
  return {estimates[0], estimates[1]};
}

Estimate estimateOfAll(const std::vector<RowSums>& measures, const SideScale& scale,
                       double unsure) {
  Estimate all;
  for (const auto& measure : measures) {
    all.scalable += measure.cpuSeconds;
    all.fixed += measure.otherSeconds;
  }
  all.variance = (scale.total * unsure + scale.tick) * scale.tick + scale.stall * scale.stall;
  return all;
}

EstimatePair estimateOfRoutes(const std::vector<MeasurePair>& routes,
                              const std::array<SideScale, 2>& scales) {
  const auto requests = [](const RowSums* route) {
    return route != nullptr && route->latency ? static_cast<double>(route->latency->requests) : 0;
  };
  std::array<double, 2> unpaired{};
  for (const auto& [base, next] : routes) {
    unpaired[0] += next == nullptr ? requests(base) : 0;
    unpaired[1] += base == nullptr ? requests(next) : 0;
  }
  const bool renamed = unpaired[0] > 0 && unpaired[1] > 0;
  EstimatePair all;
  for (const auto& route : routes) {
    const auto [base, next] = estimatesOf(route, scales, Per::kRequest);
    if (route.base != nullptr && route.next != nullptr) {
      all.base += base * requests(route.base);
      all.next += next * requests(route.base);
    } else if (renamed) {
      all.base += base * requests(route.base);
      all.next += next * (requests(route.next) * unpaired[0] / unpaired[1]);
    }
  }
  return all;
}

}  // namespace hotframe
