// Calls that a loop repeats, slow queries, and slow remote hosts.
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>

#include "daemon/profile/overflow.h"
#include "daemon/query/calls/call_rows.h"
#include "daemon/query/findings/survey.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

Suspect callSuspect(std::string kind, const CallRow& call, const Measure& measure) {
  return {.kind = std::move(kind),
          .harm = call.totalSeconds,
          .route = {call.service, call.route, call.method},
          .evidence = {.view = "calls",
                       .callKind = call.kind,
                       .callTarget = call.target,
                       .call = call.name,
                       .place = call.loop ? call.loop : call.caller,
                       .measure = measure.name},
          .command = "calls --kind " + call.kind};
}

// A framework's core asks for many small things one by one, which nobody can change.
bool isFromOwnCode(const CallRow& call) {
  const auto& place = call.loop ? call.loop : call.caller;
  return place && isOwnCode({place->name, place->file});
}

void checkRepeated(Survey& survey, const CallRow& call) {
  const auto& least = thresholds::kRepeated;
  auto suspect = callSuspect("repeated_call", call, repeatedCallsMeasure());
  const auto& route = survey.sumOf(suspect.route).row;
  const auto requests = static_cast<double>(call.requests);
  if (!hasTellingRequests(route) || requests < thresholds::kRequests || !isFromOwnCode(call)) {
    return;
  }
  const double times = static_cast<double>(call.calls) / requests;
  const double seconds = call.totalSeconds / requests;
  if (seconds < std::max(least.seconds, least.share * busySeconds(route.states) /
                                            static_cast<double>(route.requests))) {
    return;
  }
  const auto& place = *suspect.evidence.place;
  suspect.cause = fmt::format("{} {} {}", call.name, place.name, place.file);
  suspect.text = fmt::format("{} {} the same {} {:.0f} times in one {}, which takes {}",
                             authorOf(place), call.kind == "sql" ? "runs" : "sends",
                             call.kind == "sql"    ? "query"
                             : call.kind == "http" ? "HTTP call"
                                                   : "cache command",
                             times, survey.requestOf(suspect.route), formatSeconds(seconds));
  suspect.figures = {{"times", times}, {"request_seconds", seconds}, {"requests", requests}};
  suspect.command += " --repeated";
  survey.add(std::move(suspect));
}

// These wait for work by design.
bool isWaitForWork(const CallRow& call) {
  constexpr std::array kStarts{"BL", "BR", "BZ", "XREAD", "SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE"};
  return call.kind == "cache" && std::ranges::any_of(kStarts, [&](const char* start) {
           return absl::StartsWithIgnoreCase(call.name, start);
         });
}

void checkSlow(Survey& survey, CallKind kind, const CallRow& call) {
  const bool isQuery = kind == CallKind::kSql && call.name != "[connect]";
  const auto& least = isQuery ? thresholds::kSlowQuery : thresholds::kSlowHost;
  const auto calls = static_cast<double>(call.calls);
  if (calls < least.calls || call.totalSeconds < least.seconds * calls || call.name == kOverflow ||
      isWaitForWork(call)) {
    return;
  }
  auto suspect = callSuspect(isQuery ? "slow_query" : "slow_host", call, callTimeMeasure(kind));
  const auto& [route, sampled] = survey.sumOf(suspect.route);
  // Between its jobs, a worker may wait for its queue's server for as long as it likes.
  const double whole =
      route.requests > 0 ? route.wallSeconds : busySeconds(sampled) + sampled.runnable;
  const double share = std::min(1.0, call.totalSeconds / whole);
  if ((route.requests == 0 && !isQuery) || share < least.share) {
    return;
  }
  const auto each = formatSeconds(call.totalSeconds / calls);
  const auto author = call.caller ? authorOf(*call.caller) : "the application";
  suspect.cause = isQuery ? call.name : call.target;
  suspect.text =
      fmt::format("{} waits {} for {}, which is {} of the time of {}", author, each,
                  isQuery ? "one slow query"
                          : fmt::format("each {} {}",
                                        call.name == "[connect]" ? "connection to" : "answer from",
                                        briefName(call.target)),
                  wholePercent(share), survey.nameOf(suspect.route));
  suspect.figures = {
      {"each_seconds", call.totalSeconds / calls}, {"calls", calls}, {"share", share}};
  survey.add(std::move(suspect));
}

}  // namespace

void checkCalls(Survey& survey) {
  CallRows repeats;
  const auto repeated = survey.calls.stacksOf(repeatedCallsMeasure(), /*byContext=*/true);
  for (const auto& sample : repeated.records.samples) {
    if (callsIn(repeated.dictionary, sample.stack) >= thresholds::kRepeated.times) {
      repeats.add(repeatOfCalls(repeated.dictionary, sample));
    }
  }
  for (const auto& call : repeats.take()) {
    checkRepeated(survey, call);
  }

  for (const auto kind : kCallKinds) {
    CallRows totals;
    const auto profile = survey.calls.stacksOf(callTimeMeasure(kind), /*byContext=*/true);
    for (const auto& sample : profile.records.samples) {
      totals.add(totalOfCalls(profile.dictionary, sample));
    }
    for (const auto& call : totals.take()) {
      checkSlow(survey, kind, call);
    }
  }
}

}  // namespace hotframe
