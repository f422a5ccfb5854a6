#include "daemon/query/overflow.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/profile/overflow.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {

std::string explainOverflow(const Source& source, const Selector& selector) {
  Selector wider{selector.since, selector.until, selector.service};
  std::vector<std::string> keys;
  for (const auto& label : selector.labels) {
    // The daemon's own labels always have room.
    if (isDaemonsLabel(label.first)) {
      wider.labels.push_back(label);
    } else {
      keys.push_back(label.first);
    }
  }
  if (!selector.route && keys.empty()) {
    return {};
  }
  if (keys.empty()) {
    wider.route = kOverflow;
  }
  const auto found =
      source.aggregate(wider, {.contexts = true, .hosts = false, .histograms = false});

  std::string what;
  const auto mayMatch = [&](ContextId id) {
    const Context& context = found.profile.dictionary.contexts[id];
    std::string hidden = selector.route && context.route == kOverflow ? "routes" : "";
    if (hidden.empty() && !selector.matchesRoute(context)) {
      return false;
    }
    for (const auto& [key, wanted] : selector.labels) {
      const auto value = context.label(key);
      if (std::ranges::count(keys, key) == 0) {
        continue;
      }
      if (value == kOverflow || (value.empty() && !context.label(kOverflow).empty())) {
        hidden = value.empty() ? "labels" : "values of the label " + quote(key);
      } else if (value != wanted) {
        return false;
      }
    }
    what = hidden.empty() ? what : hidden;
    return !hidden.empty();
  };
  Amount time;
  std::uint64_t requests = 0;
  for (const auto& sample : found.profile.records.samples) {
    addTo(time, mayMatch(sample.context) ? sample.weight : Amount{});
  }
  for (const auto& total : found.profile.records.requestTotals) {
    addTo(requests, mayMatch(total.context) ? total.stats.count : 0);
  }
  if (what.empty()) {
    return {};
  }
  return fmt::format(
      "there were too many {}, so the least used are stored as {}: {}{} of samples are under that "
      "name, and some may belong here",
      what, kOverflow, requests > 0 ? counted(requests, "request") + " and " : "",
      formatSeconds(toSeconds(time)));
}

}  // namespace hotframe
