#include "daemon/query/diff/failures.h"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>

#include "daemon/query/diff/parts.h"

namespace hotframe {
namespace {

// Given the failures of both sides together, how likely it is that at least so many would fall to
// the new one by chance.
double chanceOf(const FailureRise& rise) {
  // Failures come in bursts, so with millions of requests no two rates are quite equal.
  constexpr double kTolerated = 1.1;
  // Beyond this the sum takes long, and the answer is the same.
  constexpr double kMostErrors = 1e9;
  const double before = static_cast<double>(rise.baseErrors);
  const double after = static_cast<double>(rise.newErrors);
  const double scale = std::min(1.0, kMostErrors / (before + after));
  const double expected = kTolerated * static_cast<double>(rise.newRequests);
  return boost::math::ibeta(after * scale, before * scale + 1,
                            expected / (expected + static_cast<double>(rise.baseRequests)));
}

bool hasRisen(const FailureRise& rise, double alarms) {
  return rise.newErrors > 0 && rise.baseRequests > 0 && rise.newRequests > 0 &&
         ((rise.baseErrors == 0 && rise.newErrors >= rise.newRequests) || chanceOf(rise) < alarms);
}

}  // namespace

std::vector<FailureRise> failureRises(const SideAnswer& base, const SideAnswer& next,
                                      bool areRuns) {
  constexpr double kFalseRises = 0.005;  // for all routes together, and again for the whole
  const FailureRise whole{
      "", "", base.totals.requests, base.totals.errors, next.totals.requests, next.totals.errors};
  std::vector<FailureRise> rises;
  for (const auto& [before, after] : pairServices(base, next)) {
    for (const auto& [was, is] : pairMeasures(before->routes, after->routes)) {
      if (is != nullptr && is->latency && is->latency->errors > 0) {
        // A new route is held against all of the base's requests.
        const Latency all{whole.baseRequests, whole.baseErrors};
        const auto earlier = was != nullptr ? was->latency.value_or(all) : all;
        rises.push_back({is->service, is->name, earlier.requests, earlier.errors,
                         is->latency->requests, is->latency->errors});
      }
    }
  }
  if (!areRuns || whole.baseRequests == 0 || whole.baseErrors > 0) {
    const double alarms = kFalseRises / std::max(1.0, static_cast<double>(rises.size()));
    std::erase_if(rises, [&](const FailureRise& rise) { return !hasRisen(rise, alarms); });
  }
  if (rises.empty() && hasRisen(whole, kFalseRises)) {
    rises.push_back(whole);
  }
  std::stable_sort(rises.begin(), rises.end(),
                   [](const auto& a, const auto& b) { return a.newErrors > b.newErrors; });
  return rises;
}

}  // namespace hotframe
