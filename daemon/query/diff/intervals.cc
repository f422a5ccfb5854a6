#include "daemon/query/diff/intervals.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace hotframe {
namespace {

constexpr double kFalseAlarms = 0.05;
// Standard deviations, as parts of an amount. However well it is sampled, the same code differs
// between two runs, with its place in memory and its neighbours in the cache.
constexpr double kRunToRun = 0.04;
constexpr double kRunToRunInAll = 0.02;
// A single function follows the drift less closely than a whole program does.
constexpr double kMismatchOfOne = 3;

double squared(double value) { return value * value; }

// How a function changed that was well sampled on both sides.
struct Ratio {
  double log;
  double precision;
};

// The most precise ones, in the order of their values.
std::vector<Ratio> bestRatios(const std::vector<EstimatePair>& pairs) {
  constexpr std::size_t kMost = 40;
  constexpr double kVaguest = 0.5;
  std::vector<Ratio> ratios;
  for (const auto& [base, next] : pairs) {
    if (base.scalable > 0 && next.scalable > 0) {
      const double variance = squared(kRunToRun) + base.variance / squared(base.scalable) +
                              next.variance / squared(next.scalable);
      if (variance < squared(kVaguest)) {
        ratios.push_back({std::log(next.scalable / base.scalable), 1 / variance});
      }
    }
  }
  std::stable_sort(ratios.begin(), ratios.end(),
                   [](const Ratio& a, const Ratio& b) { return a.precision > b.precision; });
  ratios.resize(std::min(ratios.size(), kMost));
  std::sort(ratios.begin(), ratios.end(),
            [](const Ratio& a, const Ratio& b) { return a.log < b.log; });
  return ratios;
}

// By what factor the margins fall short, to judge by how the ratios scatter.
double wideningFor(const std::vector<Ratio>& ratios) {
  constexpr std::size_t kFewest = 10;
  constexpr double kUsualMiss = 1.04;  // 70% of normal errors are smaller
  if (ratios.size() < kFewest) {
    return 1;
  }
  std::vector<double> misses;
  misses.reserve(ratios.size());
  for (const auto& ratio : ratios) {
    misses.push_back(std::abs(ratio.log - ratios[ratios.size() / 2].log) *
                     std::sqrt(ratio.precision));
  }
  std::sort(misses.begin(), misses.end());
  return std::clamp(misses[misses.size() * 7 / 10] / kUsualMiss, 1.0, 2.0);
}

// Each row gets a part of the false alarms that may be raised, and the parts add up to at most all
// (Bonferroni's rule, with weights). They go to the rows that are large enough to matter.
double alarmsFor(double share) {
  constexpr double kLargestPart = 0.1;
  constexpr double kLargeShare = 0.05;
  return kFalseAlarms * std::clamp(share * std::min(1.0, share / kLargeShare), 1e-7, kLargestPart);
}

double quantileOf(double alarms, double freedom) {
  constexpr double kAsGoodAsNormal = 200;
  if (freedom >= kAsGoodAsNormal) {
    return quantile(complement(boost::math::normal(), alarms / 2));
  }
  return quantile(complement(boost::math::students_t(std::max(freedom, 1.0)), alarms / 2));
}

// `more` is a variance beyond those of the estimates.
Interval intervalBetween(const Estimate& base, const Estimate& next, double more, double alarms,
                         double widening) {
  const double variance = base.variance + next.variance + more;
  const double doubt = base.doubt + next.doubt;
  const double margin = widening * quantileOf(alarms, doubt > 0 ? squared(variance) / doubt : 1e9) *
                        std::sqrt(variance);
  const double change = next.amount() - base.amount();
  return {change, change - margin, change + margin};
}

}  // namespace

Estimate Estimate::operator*(double factor) const {
  return {scalable * factor, fixed * factor, variance * squared(factor),
          doubt * squared(squared(factor))};
}

void Estimate::allowForRuns(double seen, double runs) {
  if (runs > 1 && seen > variance) {
    doubt += squared(seen - variance) / (runs - 1);
    variance = seen;
  }
}

Estimate& Estimate::operator+=(const Estimate& other) {
  scalable += other.scalable;
  fixed += other.fixed;
  variance += other.variance;
  doubt += other.doubt;
  return *this;
}

Estimate Drift::undo(const Estimate& next) const {
  const double scalable = next.scalable / factor;
  const auto spread = next * (next.amount() > 0 ? (scalable + next.fixed) / next.amount() : 1);
  return {scalable, next.fixed, spread.variance, spread.doubt};
}

std::vector<Interval> intervalsOf(const std::vector<EstimatePair>& pairs, Drift drift,
                                  double weight) {
  double total = 0;
  for (const auto& [base, next] : pairs) {
    total += base.amount() + next.amount();
  }
  const double widening = wideningFor(bestRatios(pairs));
  const double deviation = std::hypot(drift.error, kMismatchOfOne * drift.mismatch);
  std::vector<Interval> intervals;
  intervals.reserve(pairs.size());
  for (const auto& [base, measured] : pairs) {
    const auto next = drift.undo(measured);
    const double more = squared(kRunToRun * (base.amount() + next.amount()) / 2) +
                        squared(deviation * std::min(base.scalable, next.scalable));
    const double share = total > 0 ? (base.amount() + measured.amount()) / total : 0;
    intervals.push_back(intervalBetween(base, next, more, alarmsFor(share * weight), widening));
  }
  return intervals;
}

// When one share grows, all the others shrink alike. So a change must also hold against the rest.
std::vector<Interval> intervalsOfShares(const std::vector<EstimatePair>& pairs) {
  constexpr std::size_t kFewest = 3;
  auto intervals = intervalsOf(pairs, {}, 1);
  if (const auto ratios = bestRatios(pairs); ratios.size() >= kFewest) {
    const auto relative = intervalsOf(pairs, {std::exp(ratios[ratios.size() / 2].log)}, 1);
    for (std::size_t i = 0; i < intervals.size(); ++i) {
      intervals[i].low = std::min(intervals[i].low, relative[i].low);
      intervals[i].high = std::max(intervals[i].high, relative[i].high);
    }
  }
  return intervals;
}

Interval intervalOfTotal(const EstimatePair& total, double deviation, double confidence) {
  const double more = squared(kRunToRunInAll * total.base.amount()) + squared(deviation);
  return intervalBetween(total.base, total.next, more, 1 - confidence, 1);
}

}  // namespace hotframe
