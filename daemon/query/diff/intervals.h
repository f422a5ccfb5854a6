// The statistics of a comparison: a confidence interval for each change.
//
// The intervals of all rows hold at once with 95% confidence. They use Student's t, and
// Bonferroni's rule with more weight on the large rows. The total has its own 95% interval. The
// variances allow for:
// - Sampling, as the variance of a count of ticks. On an overloaded machine a tick counts as up to
//   1 ms, since missed ticks land on one stack.
// - Samples that cluster in requests. Each side is cut into up to 24 batches of time (batches.h),
//   and their differences replace the other variances if they are larger. With too few batches, the
//   kept timelines show how closely a function follows the requests' wall times.
// - The difference between any two runs: 4% of a row's time and 2% of the total, or what a side's
//   own runs show if that is more.
// - The machines' speeds: the scatter of the readings, and 8% of the difference in speed, or 40% if
//   the sides are over a minute apart. A side that waited for a core also ran with cold caches, so
//   it is allowed 5% more if it waited half of the time, and at most 20%. A row gets three times
//   these two.
// - Pauses of the whole machine: a change of under about 10 ms in all is noise.
// - What these miss. If most of the best-sampled functions scatter more than expected, the rows'
//   intervals widen by up to twice.
#pragma once

#include <vector>

namespace hotframe {

// An amount on one side, per request or whatever else is compared.
struct Estimate {
  double scalable = 0;  // the part that a slower machine would lengthen
  double fixed = 0;
  double variance = 0;
  // How uncertain the variance itself is: its estimated part squared, over its degrees of freedom.
  double doubt = 0;

  double amount() const { return scalable + fixed; }
  Estimate operator*(double factor) const;
  // Makes the variance at least one that was seen between so many runs.
  void allowForRuns(double seen, double runs);
  // Of an independent one.
  Estimate& operator+=(const Estimate& other);
};

struct EstimatePair {
  Estimate base;
  Estimate next;
};

// How many times as long the new side's machine takes for the same computing.
struct Drift {
  double factor = 1;
  double error = 0;  // the standard error, as a part of the factor
  // A whole program's CPU time follows the factor only to within this part of it.
  double mismatch = 0;

  // As the base's machine would have had it.
  Estimate undo(const Estimate& next) const;
};

struct Interval {
  double change = 0;
  double low = 0;
  double high = 0;
};

// With 95% confidence all the intervals of a comparison hold at once. These pairs have the part
// `weight` of its time.
std::vector<Interval> intervalsOf(const std::vector<EstimatePair>& pairs, Drift drift,
                                  double weight);
// The same for shares of one total.
std::vector<Interval> intervalsOfShares(const std::vector<EstimatePair>& pairs);

// For all the time together, at the base's speed. `deviation` is what the drift may be wrong by.
Interval intervalOfTotal(const EstimatePair& total, double deviation, double confidence);

}  // namespace hotframe
