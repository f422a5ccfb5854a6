#include "daemon/query/diff/call_counts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/profile/method.h"
#include "daemon/query/calls/call_source.h"
#include "daemon/query/diff/parts.h"
#include "daemon/query/errors/error_rows.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

// Which pages of a route were asked for, and what was cached, moves the mean a little.
constexpr double kLeastShare = 0.05;

double riseOf(const CallChange& change) { return change.newPerRequest - change.basePerRequest; }

std::vector<CallChange> changesBetween(const RouteCalls& base, const RouteCalls& next,
                                       const std::string& service, const DiffAnswer& answer) {
  std::map<std::string_view, CallChange> kinds;
  std::map<std::pair<std::string_view, std::string_view>, double> rises;
  for (const auto* side : {&base, &next}) {
    const auto work =
        side->requests > 0 ? side->requests : (side == &base ? answer.base : answer.next).runs;
    for (const auto& [kind, name, count] : side->counts) {
      const double each = static_cast<double>(count) / static_cast<double>(work);
      auto& change = kinds[kind];
      (side == &base ? change.basePerRequest : change.newPerRequest) += each;
      rises[{kind, name}] += side == &base ? -each : each;
    }
  }
  std::vector<CallChange> changes;
  for (auto& [kind, change] : kinds) {
    double most = 0;
    for (const auto& [call, rise] : rises) {
      if (call.first == kind && rise * riseOf(change) > most) {
        most = rise * riseOf(change);
        change.name = call.second;
      }
    }
    change.service = service;
    change.route = next.route;
    change.kind = kind;
    change.perRequest = next.requests > 0;
    changes.push_back(change);
  }
  return changes;
}

bool hasCalls(const MeasuredTime& part) {
  return std::ranges::any_of(part.calls, [](auto& route) { return !route.counts.empty(); });
}

void judgeCalls(std::uint64_t limit, bool wereCompared, DiffAnswer& answer) {
  const auto& changes = answer.callChanges;
  if (answer.failed) {
    return;
  }
  if (!changes.empty() && std::round(riseOf(changes.front())) > static_cast<double>(limit)) {
    answer.failed = true;
    answer.gate = "failed";
    answer.gateReason = fmt::format("the new side makes {}, and --fail-over-calls allows {}",
                                    describeChange(changes.front()), limit);
  } else if (!wereCompared || answer.partial) {
    answer.gate = "undecided";
    answer.gateReason =
        "the calls could not be compared: both sides need a route in common, or must be two "
        "recordings, and release 0.1.0 did not count calls";
  } else if (answer.gate.empty()) {
    answer.gate = "passed";
  }
}

}  // namespace

void countCalls(const Source& source, const Selector& selector, SideAnswer& side) {
  struct Counts {
    std::uint64_t requests = 0;
    std::map<std::pair<CallKind, std::string>, std::uint64_t> calls;
  };
  // By service, route and method. Without requests, all is one run.
  std::map<std::array<std::string, 3>, Counts> routes;
  const bool isOneRun = side.totals.requests == 0;
  const auto countsOf = [&](const Profile& profile, ContextId id) -> Counts& {
    const auto& context = profile.dictionary.contexts[id];
    return isOneRun ? routes[{}]
                    : routes[{context.service, routeWithMethod(context),
                              std::string(context.label(kMethodLabel))}];
  };
  CallSource calls(source, selector.withAllSamples());
  for (const auto& total : calls.totals().records.requestTotals) {
    addTo(countsOf(calls.totals(), total.context).requests, total.stats.count);
  }
  for (const auto kind : kCallKinds) {
    const auto profile = calls.stacksOf(callTimeMeasure(kind), /*byContext=*/true);
    for (const auto& sample : profile.records.samples) {
      const std::string name(callNameOf(profile.dictionary.leaf(sample.stack)));
      addTo(countsOf(profile, sample.context).calls[{kind, name}], sample.ticks);
    }
  }
  side.errors = countErrors(calls);
  side.partial = side.partial || calls.partial();

  if (isOneRun) {
    routes.try_emplace({});
  }
  for (const auto& [key, counts] : routes) {
    const auto service = std::ranges::find(side.services, key[0], &MeasuredTime::service);
    if (!isOneRun && (counts.requests == 0 || service == side.services.end())) {
      continue;
    }
    auto& list = isOneRun ? side.calls : service->calls;
    list.push_back({key[1], key[2], counts.requests});
    for (const auto& [call, count] : counts.calls) {
      list.back().counts.push_back({std::string(nameOf(call.first)), call.second, count});
    }
  }
}

void compareCalls(const SideAnswer& base, const SideAnswer& next, bool areRuns,
                  const Parameters& parameters, DiffAnswer& answer) {
  auto pairs = pairServices(base, next);
  if (areRuns) {
    pairs.push_back({&base, &next});
  }
  bool wereCompared = false;
  auto& changes = answer.callChanges;
  for (const auto& [before, after] : pairs) {
    for (const auto& route : after->calls) {
      const auto earlier = std::ranges::find_if(before->calls, [&](const RouteCalls& other) {
        return other.route == route.route && other.method == route.method;
      });
      // An agent that sends methods counts calls. Otherwise, none at all may mean that it did not.
      if (earlier != before->calls.end() &&
          (!route.method.empty() || hasCalls(*before) == hasCalls(*after))) {
        wereCompared = true;
        std::ranges::move(changesBetween(*earlier, route, after->service, answer),
                          std::back_inserter(changes));
      }
    }
  }
  std::ranges::stable_sort(changes, std::greater(), riseOf);
  if (const auto limit = parameters.parse("fail-over-calls", parseCount)) {
    judgeCalls(*limit, wereCompared, answer);
  }
  std::erase_if(changes, [&](const CallChange& change) {
    const double size = std::abs(riseOf(change));
    return size < 0.5 || (!areRuns && size < kLeastShare * change.basePerRequest);
  });
}

std::string describeChange(const CallChange& change) {
  const auto size = std::llround(std::abs(riseOf(change)));
  const auto* const noun = change.kind == "sql"    ? (size == 1 ? "query" : "queries")
                           : change.kind == "http" ? (size == 1 ? "HTTP call" : "HTTP calls")
                                                   : (size == 1 ? "cache call" : "cache calls");
  return fmt::format("{} {} {}{}{}", formatAmount(static_cast<double>(size), ""),
                     riseOf(change) > 0 ? "more" : "fewer", noun,
                     change.perRequest ? " a request" : "",
                     change.route.empty() ? "" : " on " + change.route);
}

}  // namespace hotframe
