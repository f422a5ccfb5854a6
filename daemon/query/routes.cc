// Count, latency and time by state for each route.
#include <fmt/core.h>

#include <algorithm>

#include "daemon/profile/facts.h"
#include "daemon/profile/method.h"
#include "daemon/profile/overflow.h"
#include "daemon/query/calls/call_source.h"
#include "daemon/query/gaps.h"
#include "daemon/query/overflow.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

struct Route {
  RequestStats stats;
  StateSeconds sampled;
  Amount matching;
  double memoryGrowth = 0;
  std::array<CallTotal, kCallKinds.size()> calls;
};

// By service, route and method.
using Routes = std::map<std::array<std::string, 3>, Route>;

Route& routeOf(Routes& routes, const Profile& profile, ContextId id) {
  const auto& context = profile.dictionary.contexts[id];
  return routes[{context.service, context.route, std::string(context.label(kMethodLabel))}];
}

void addCallsAndGrowth(const Profile& profile, Routes& routes) {
  const auto forEachOf = [&](const Measure& measure, auto add) {
    for (const auto& sample : profile.records.samples) {
      if (profile.dictionary.contexts[sample.context].measure == measure) {
        add(routeOf(routes, profile, sample.context), sample);
      }
    }
  };
  for (const auto kind : kCallKinds) {
    forEachOf(callTimeMeasure(kind), [&](Route& route, const Sample& sample) {
      auto& total = route.calls.at(indexOf(kind));
      addTo(total.count, sample.ticks);
      total.seconds += toSeconds(sample.weight);
    });
  }
  for (const int sign : {1, -1}) {
    forEachOf(sign > 0 ? grownMeasure() : shrunkMeasure(), [&](Route& route, const Sample& sample) {
      route.memoryGrowth += sign * sample.weight.real();
    });
  }
}

}  // namespace

RoutesAnswer routes(const Source& source, const Parameters& parameters) {
  const auto selector = parseSelector(parameters);
  const auto limit = parseLimit(parameters);
  const auto [profile, partial, subset] =
      source.aggregate(selector.withAllSamples(), {.contexts = true, .hosts = false});

  RoutesAnswer answer{{partial}};
  Routes routes;
  for (const auto& total : profile.records.requestTotals) {
    routeOf(routes, profile, total.context).stats.merge(total.stats);
  }
  for (const auto& sample : profile.records.samples) {
    addState(routeOf(routes, profile, sample.context).sampled, sample.state, sample.weight);
  }
  for (const auto& loss : profile.records.losses) {
    addTo(answer.lostRequests, loss.requests);
  }
  addCallsAndGrowth(CallSource(source, selector).totals(), routes);
  bool anyMatches = true;
  if (selector.choosesAmongSamples()) {
    const auto matching = source.aggregate(selector, {.contexts = true, .hosts = false}).profile;
    anyMatches = !matching.records.samples.empty();
    for (const auto& sample : matching.records.samples) {
      addTo(routeOf(routes, matching, sample.context).matching, sample.weight);
    }
  }

  for (const auto& [key, route] : routes) {
    const auto& stats = route.stats;
    if (key[0] == kOverflow || key[1] == kOverflow) {
      addTo(answer.overflowRequests, stats.count);
    }
    if (stats.count > 0) {
      answer.rows.push_back(
          {key[0], key[1], stats.count, stats.errors, toSeconds(stats.wall),
           splitWallTime(stats, route.sampled), toSeconds(stats.percentile(0.5)),
           toSeconds(stats.percentile(0.95)), toSeconds(stats.percentile(0.99)),
           toSeconds(stats.longest), stats.peakMemoryBytes,
           selector.choosesAmongSamples() ? std::optional(toSeconds(route.matching)) : std::nullopt,
           key[2], route.calls, route.memoryGrowth});
    }
  }
  std::stable_sort(answer.rows.begin(), answer.rows.end(), [](const auto& a, const auto& b) {
    return a.matchingSeconds.value_or(a.wallSeconds) > b.matchingSeconds.value_or(b.wallSeconds);
  });
  answer.rowCount = answer.rows.size();
  answer.rows.resize(std::min(limit, answer.rows.size()));
  if (answer.rows.empty()) {
    answer.note = routes.empty() ? explainNoSamples(source, selector)
                                 : joinNotes(kNoRequestEnded, explainGaps(source, selector));
    return answer;
  }
  if (!anyMatches) {
    answer.note = explainNoSamples(source, selector);
  } else if (std::ranges::all_of(answer.rows,
                                 [](auto& row) { return row.matchingSeconds == 0.0; })) {
    answer.note = "the samples that match are all outside requests: see \"hotframe top\"";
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
