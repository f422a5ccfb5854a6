// Plugins and functions that take much of a route's time. This is the one walk through the range's
// stacks.
#include <fmt/core.h>

#include <algorithm>

#include "daemon/query/code/package_sums.h"
#include "daemon/query/findings/survey.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

bool isSleep(std::string_view builtIn) {
  constexpr std::array<std::string_view, 4> kNames{"sleep", "usleep", "time_nanosleep",
                                                   "time_sleep_until"};
  return std::ranges::count(kNames, builtIn) > 0;
}

// A password's hash is meant to take long.
bool isSlowByDesign(std::string_view builtIn) {
  return builtIn.starts_with("password_") || builtIn.starts_with("sodium_crypto_pwhash") ||
         builtIn.ends_with("_pbkdf2") || builtIn == "crypt";
}

using Cause = PackageSums::Causes::value_type;
using Extension = std::pair<std::string_view, std::string_view>;

// What one package or one function causes on one route.
struct Cost {
  SampledWeight sum;
  const Cause* largest = nullptr;

  // The causes come in no order, so their names decide between equals.
  void add(const Cause& cause, const Dictionary& names) {
    const auto rankOf = [&](const Cause& each) {
      return std::tie(each.second.weight, names.functions[each.first.function].name,
                      each.first.line, names.functions[each.first.builtIn].name);
    };
    sum.add(cause.second);
    largest = largest == nullptr || rankOf(cause) > rankOf(*largest) ? &cause : largest;
  }
};

class RouteCosts {
 public:
  RouteCosts(Survey& survey, const RouteKey& route, const Dictionary& names,
             const std::vector<Extension>& extensions)
      : survey_(survey), route_(route), names_(names), extensions_(extensions) {}

  void add(const Cause& cause) {
    const auto& [group, function, line, builtIn, isInLibrary, state] = cause.first;
    const std::string_view inside = names_.functions[builtIn].name;
    if (state == ThreadState::kRunnable || isSlowByDesign(inside)) {
      return;
    }
    if (isSleep(inside)) {
      return sleeping_[function].add(cause, names_);
    }
    if (!isInLibrary && state == ThreadState::kCpu) {
      computing_[function].add(cause, names_);
    }
    // A theme or a module draws the page, so the framework's work beneath it is not its fault.
    if (const auto extension = extensions_[indexOf(function)];
        !extension.first.empty() && (!isInLibrary || extension.first == "plugin")) {
      packages_[extension].add(cause, names_);
    }
  }

  void check() {
    std::erase_if(packages_, [&](const auto& package) {
      return !report("costly_package", thresholds::kPackage, "takes", package.second);
    });
    for (const auto& [function, cost] : computing_) {
      if (!packages_.contains(extensions_[indexOf(function)])) {
        report("hot_code", thresholds::kHotCode, "computes for", cost);
      }
    }
    for (const auto& [function, cost] : sleeping_) {
      report("sleep", thresholds::kSleep, "sleeps for", cost);
    }
  }

 private:
  // Samples give the share, and the requests' exact times what that is a share of.
  bool report(const char* kind, const thresholds::Costly& least, const char* verb,
              const Cost& cost) {
    const auto& [row, sampled] = survey_.sumOf(route_);
    const double share = std::min(1.0, toSeconds(cost.sum.weight) / busySeconds(sampled));
    const double seconds = share * busySeconds(row.states) / static_cast<double>(row.requests);
    if (static_cast<double>(cost.sum.ticks) < least.samples || share < least.share ||
        seconds < least.seconds) {
      return false;
    }
    const auto& [largest, ofLargest] = *cost.largest;
    const auto& function = names_.functions[largest.function];
    const CodePlace place{function.name, function.file, largest.line};
    const bool isOfPackage = &least == &thresholds::kPackage;
    const auto author = isOfPackage ? authorOf(place) : functionInWords(place.name, place.file);
    const auto inside = isOfPackage ? functionInWords(place.name, place.file)
                                    : names_.functions[largest.builtIn].name;
    const bool isMostly =
        !inside.empty() && !isSleep(inside) && ofLargest.weight > cost.sum.weight / 2;
    survey_.add({.kind = kind,
                 .harm = seconds * static_cast<double>(row.requests),
                 .cause = isOfPackage ? author : place.name + " " + place.file,
                 .route = route_,
                 .text = fmt::format("{} {} {} {}, which is {} of its time{}", author, verb,
                                     formatSeconds(seconds), "in each " + survey_.requestOf(route_),
                                     wholePercent(share),
                                     isMostly ? ", mostly in " + briefName(inside) : ""),
                 .figures = {{"request_seconds", seconds},
                             {"share", share},
                             {"samples", static_cast<double>(cost.sum.ticks)}},
                 .evidence = {.view = "lines", .place = place},
                 .command = linesCommandOf(place)});
    return true;
  }

  Survey& survey_;
  const RouteKey& route_;
  const Dictionary& names_;
  const std::vector<Extension>& extensions_;  // by function
  std::map<Extension, Cost> packages_;
  HashMap<FunctionId, Cost> computing_;
  HashMap<FunctionId, Cost> sleeping_;
};

}  // namespace

void checkCode(Survey& survey) {
  // A group is a position in this, plus one.
  std::vector<RouteKey> routes;
  const double leastSeconds = std::min(
      {thresholds::kPackage.seconds, thresholds::kHotCode.seconds, thresholds::kSleep.seconds});
  for (const auto& [route, sum] : survey.routes) {
    if (hasTellingRequests(sum.row) && busySeconds(sum.sampled) > 0 &&
        busySeconds(sum.row.states) >= leastSeconds * static_cast<double>(sum.row.requests)) {
      routes.push_back(route);
    }
  }
  if (routes.empty()) {
    return;
  }
  PackageSums sums([&](const Context& context) {
    const auto route = routeKeyOf(context);
    const auto found = std::ranges::lower_bound(routes, route);
    return found != routes.end() && *found == route
               ? static_cast<std::uint32_t>(found - routes.begin()) + 1
               : 0;
  });
  survey.partial = survey.source.project(survey.selector, sums).partial || survey.partial;

  std::vector<std::vector<const Cause*>> byRoute(routes.size());
  for (const auto& cause : sums.causes()) {
    byRoute[cause.first.group - 1].push_back(&cause);
  }
  std::vector<Extension> extensions;
  for (const auto& function : sums.dictionary().functions.all()) {
    extensions.push_back(extensionOf(function.file));
  }
  for (std::size_t i = 0; i < routes.size(); ++i) {
    RouteCosts costs(survey, routes[i], sums.dictionary(), extensions);
    for (const auto* cause : byRoute[i]) {
      costs.add(*cause);
    }
    costs.check();
  }
}

}  // namespace hotframe
