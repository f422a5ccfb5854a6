// The statistics of a comparison: a confidence interval for each change, which allows for the
// number of changes and for what is known of the machines' speeds.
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
