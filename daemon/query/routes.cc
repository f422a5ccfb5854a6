// Count, latency and time by state for each route.
#include <fmt/core.h>

#include <algorithm>

#include "daemon/profile/overflow.h"
#include "daemon/query/gaps.h"
#include "daemon/query/overflow.h"
#include "daemon/query/queries.h"
#include "daemon/query/route_sums.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"

namespace hotframe {

RoutesAnswer routes(const Source& source, const Parameters& parameters) {
  const auto selector = parseSelector(parameters);
  const auto limit = parseLimit(parameters);
  auto ofAllMeasures = selector.withAllSamples();
  ofAllMeasures.measure = std::nullopt;
  const auto [profile, partial, subset] =
      source.aggregate(ofAllMeasures, {.contexts = true, .hosts = false});

  RoutesAnswer answer{{partial}};
  const auto routes = sumRoutes(profile);
  for (const auto& loss : profile.lossesOfTime()) {
    addTo(answer.lostRequests, loss.requests);
  }
  std::map<RouteKey, Amount> matchingTimes;
  if (selector.choosesAmongSamples()) {
    const auto matching = source.aggregate(selector, {.contexts = true, .hosts = false}).profile;
    for (const auto& sample : matching.records.samples) {
      addTo(matchingTimes[routeKeyOf(matching.dictionary.contexts[sample.context])], sample.weight);
    }
  }
  const bool anyMatches = !selector.choosesAmongSamples() || !matchingTimes.empty();

  for (const auto& [key, sum] : routes) {
    if (key[0] == kOverflow || key[1] == kOverflow) {
      addTo(answer.overflowRequests, sum.row.requests);
    }
    if (sum.row.requests > 0) {
      auto& row = answer.rows.emplace_back(sum.row);
      row.service = key[0];
      row.route = key[1];
      row.method = key[2];
      if (selector.choosesAmongSamples()) {
        row.matchingSeconds = toSeconds(matchingTimes[key]);
      }
    }
  }
  std::stable_sort(answer.rows.begin(), answer.rows.end(), [](const auto& a, const auto& b) {
    return a.matchingSeconds.value_or(a.wallSeconds) > b.matchingSeconds.value_or(b.wallSeconds);
  });
  answer.rowCount = answer.rows.size();
  answer.rows.resize(std::min(limit, answer.rows.size()));
  if (answer.rows.empty()) {
    answer.note = routes.empty() ? explainNoSamples(source, selector)
                                 : joinNotes(explainNoRequests(), explainGaps(source, selector));
    return answer;
  }
  if (!anyMatches) {
    answer.note = explainNoSamples(source, selector);
  } else if (std::ranges::all_of(answer.rows,
                                 [](auto& row) { return row.matchingSeconds == 0.0; })) {
    answer.note = std::string("the samples that match are all outside requests: see ") +
                  forReader("\"hotframe top\"", "the flame graph");
  }
  if (anyMatches) {
    answer.note = joinNotes(answer.note, explainGaps(source, selector));
  }
  answer.note = joinNotes(answer.note, explainOverflow(source, selector));
  if (answer.overflowRequests > 0 && !selector.route) {
    answer.note = joinNotes(
        answer.note,
        fmt::format("there were too many routes or services, so the least used are stored as {}, "
                    "with {} in all: name them with PERF_ROUTES or hotframe_route()",
                    kOverflow, counted(answer.overflowRequests, "request")));
  }
  return answer;
}

}  // namespace hotframe
