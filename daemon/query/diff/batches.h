// Samples cluster in requests, so their count understates how much a sum varies. Stretches of time
// that each hold many requests are nearly independent, and the spread between them shows it.
#pragma once

#include <span>

#include "daemon/profile/profile.h"

namespace hotframe {

// How many stretches of time to ask a source for.
inline constexpr int kBatchesWanted = 24;

// Joins the times of an aggregate into batches of at least ten requests, if it has requests.
class Batches {
 public:
  explicit Batches(const Records& records);

  std::size_t size() const { return requests_.size(); }
  std::size_t of(Second time) const;
  const std::vector<double>& requests() const { return requests_; }

 private:
  std::vector<Second> starts_;
  std::vector<double> requests_;
};

// The variance of the amounts' sum, once each batch's size is allowed for. It comes from the
// differences between neighbours, so that a slow trend is not taken for noise.
double varianceOfSum(std::span<const double> amounts, std::span<const double> sizes);

// Of one request's wall time, in seconds squared.
double varianceOfWallTime(const RequestStats& stats);

}  // namespace hotframe
