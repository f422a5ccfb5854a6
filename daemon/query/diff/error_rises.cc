#include "daemon/query/diff/error_rises.h"

#include <algorithm>
#include <cmath>

#include "daemon/query/errors/error_rows.h"

namespace hotframe {
namespace {

// A route and its method. Services are left out, since a canary's may have another name.
using RouteAndMethod = std::pair<std::string, std::string>;
using ByRoute = std::map<RouteAndMethod, double>;

struct ErrorSums {
  ErrorRow row;  // of its commonest line
  ByRoute counts;
  std::uint64_t count = 0;
  std::uint64_t uncaught = 0;
};

std::map<ErrorPlace, ErrorSums> errorsOf(const SideAnswer& side) {
  std::map<ErrorPlace, ErrorSums> errors;
  for (const auto& row : side.errors) {
    auto& sums = errors.try_emplace(withoutLines(row.error), ErrorSums{row}).first->second;
    sums.count += row.count;
    sums.uncaught += row.uncaught;
    for (const auto& route : row.routes) {
      sums.counts[{route.route, route.method}] += static_cast<double>(route.count);
    }
  }
  return errors;
}

// Outside requests, the amount of work is one run, or else the time.
ByRoute workOf(const SideAnswer& side, bool areRuns) {
  ByRoute work{{{}, areRuns ? static_cast<double>(side.totals.runs) : side.totals.totalSeconds}};
  for (const auto& service : side.services) {
    for (const auto& route : service.calls) {
      work[{route.route, route.method}] += static_cast<double>(route.requests);
    }
  }
  return work;
}

// An agent that sends methods counts errors.
bool hasMethods(const ByRoute& work) {
  return std::ranges::any_of(work, [](auto& entry) { return !entry.first.second.empty(); });
}

double valueAt(const ByRoute& values, const RouteAndMethod& key) {
  const auto found = values.find(key);
  return found != values.end() ? found->second : 0;
}

}  // namespace

std::vector<ErrorRise> errorRises(const SideAnswer& base, const SideAnswer& next, bool areRuns) {
  // One request may raise many, so chance alone is more than the count's own spread.
  constexpr double kLeastFactor = 1.5;
  constexpr double kLeastDeviations = 4;
  const auto workBefore = workOf(base, areRuns);
  const auto workAfter = workOf(next, areRuns);
  const auto earlier = errorsOf(base);
  std::vector<ErrorRise> rises;
  if (earlier.empty() && !hasMethods(workBefore) && hasMethods(workAfter)) {
    return rises;
  }
  for (const auto& [error, after] : errorsOf(next)) {
    ErrorRise rise{after.row.error, 0, after.count, 0, after.uncaught};
    rise.route = after.row.routes.empty() ? RouteCount{} : after.row.routes.front();
    const auto before = earlier.find(error);
    if (before == earlier.end()) {
      rises.push_back(rise);
      continue;
    }
    // Only on the routes that both sides have served.
    double was = 0;
    double is = 0;
    for (const auto& [route, work] : workAfter) {
      if (const double baseWork = valueAt(workBefore, route); baseWork > 0 && work > 0) {
        was += valueAt(before->second.counts, route);
        is += valueAt(after.counts, route);
        rise.expectedCount += valueAt(before->second.counts, route) * work / baseWork;
      }
    }
    rise.baseCount = before->second.count;
    const double expected = rise.expectedCount;
    const double variance = was > 0 ? expected + expected * expected / was : 1;
    if (is >= kLeastFactor * expected &&
        is - expected > (areRuns ? 0 : kLeastDeviations * std::sqrt(variance))) {
      rises.push_back(rise);
    }
  }
  std::ranges::stable_sort(rises, std::greater(), [](const ErrorRise& rise) {
    return std::pair(rise.uncaught > 0, rise.newCount);
  });
  return rises;
}

}  // namespace hotframe
