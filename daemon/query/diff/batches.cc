#include "daemon/query/diff/batches.h"

#include <algorithm>
#include <numeric>

#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

Duration shortestIn(std::uint32_t bucket) {
  Duration::rep below = 0;
  for (auto bit = Duration::rep{1} << 62; bit > 0; bit /= 2) {
    below += RequestStats::bucketOf(Duration(below + bit)) < bucket ? bit : 0;
  }
  return Duration(below);
}

}  // namespace

Batches::Batches(const Records& records) {
  // A request's samples may lie in the batch before the one that counts it.
  constexpr double kFewestRequests = 10;
  std::map<Second, double> requestsAt;
  for (const auto& sample : records.samples) {
    requestsAt.try_emplace(sample.time);
  }
  for (const auto& speed : records.speeds) {
    requestsAt.try_emplace(speed.time);
  }
  for (const auto& total : records.requestTotals) {
    requestsAt[total.time] += static_cast<double>(total.stats.count);
  }
  const double fewest = records.requestTotals.empty() ? 0 : kFewestRequests;
  for (const auto& [time, count] : requestsAt) {
    if (requests_.empty() || requests_.back() >= fewest) {
      starts_.push_back(time);
      requests_.push_back(0);
    }
    requests_.back() += count;
  }
  if (size() > 1 && requests_.back() < fewest) {
    requests_[size() - 2] += requests_.back();
    requests_.pop_back();
    starts_.pop_back();
  }
}

std::size_t Batches::of(Second time) const {
  return std::upper_bound(starts_.begin(), starts_.end(), time) - starts_.begin() - 1;
}

double varianceOfSum(std::span<const double> amounts, std::span<const double> sizes) {
  const double size = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  if (amounts.size() < 2 || size <= 0) {
    return 0;
  }
  const double rate = std::accumulate(amounts.begin(), amounts.end(), 0.0) / size;
  double squares = 0;
  for (std::size_t i = 1; i < amounts.size(); ++i) {
    const double step = amounts[i] - amounts[i - 1] - rate * (sizes[i] - sizes[i - 1]);
    squares += step * step;
  }
  const auto count = static_cast<double>(amounts.size());
  return squares * count / (2 * (count - 1));
}

double varianceOfWallTime(const RequestStats& stats) {
  if (stats.count < 2) {
    return 0;
  }
  const auto count = static_cast<double>(stats.count);
  const double mean = toSeconds(stats.wall) / count;
  double squares = 0;
  for (const auto& [bucket, requests] : stats.histogram) {
    const double wall = (toSeconds(shortestIn(bucket)) + toSeconds(shortestIn(bucket + 1))) / 2;
    squares += static_cast<double>(requests) * (wall - mean) * (wall - mean);
  }
  return squares / (count - 1);
}

}  // namespace hotframe
