// hotframe request: what one request did, in order.
#include <fmt/core.h>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/cli/queries/request_facts.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

constexpr double kLeastShare = 0.02;
constexpr std::size_t kMostTotals = 10;

void printCallSteps(const TimelineAnswer& answer, bool all) {
  constexpr std::uint64_t kLongRun = 5;
  TextTable table({">AT", ">TOOK", ">", "KIND", "TARGET", "CALLER", "CALL"});
  std::uint64_t hidden = 0;
  for (const auto& [start, call] : answer.callSteps) {
    if (!all && answer.callSteps.size() > kMostTotals && call.calls < kLongRun &&
        call.totalSeconds < kLeastShare * answer.request.wallSeconds) {
      hidden += call.calls;
      continue;
    }
    table.add({formatSeconds(start), formatSeconds(call.totalSeconds),
               call.calls > 1 ? fmt::format("× {}", call.calls) : "", call.kind, call.target,
               call.caller ? location(call.caller->file, call.caller->line) : "", briefCall(call)});
  }
  if (!answer.callSteps.empty()) {
    printLine("");
    printLine("Statements and outbound calls, in order:");
    table.print();
  }
  if (hidden > 0) {
    printLine(fmt::format("and {} under 2% each (--all shows them)", counted(hidden, "call")));
  }
}

void printTotals(const TimelineAnswer& answer, bool all) {
  const auto shown = [all](const auto& rows) {
    return std::span(rows).first(all ? rows.size() : std::min(rows.size(), kMostTotals));
  };
  TextTable table({">SELF%", ">SELF", ">TOTAL", "FUNCTION", "LOCATION"});
  for (const auto& [function, self, total] : shown(answer.functions)) {
    if (all || self > 0) {
      table.add({percent(self, answer.sampledSeconds), formatSeconds(self), formatSeconds(total),
                 function.name, location(function.file, function.line)});
    }
  }
  if (!answer.functions.empty()) {
    printLine("");
    printLine("By function:");
    table.print();
  }
  if (answer.calls.size() < answer.callSteps.size()) {
    printLine("");
    printLine("By call:");
    callsTable(shown(answer.calls)).print();
  }
}

void printOthers(const TimelineAnswer& answer) {
  TextTable table({"KEY", "STARTED", ">WALL", ">STATUS", "SERVICE", "REQUEST"});
  for (const auto& row : answer.others) {
    table.add({row.key, formatUnixTime(row.start), formatSeconds(row.wallSeconds), statusOf(row),
               row.service, requestLine(row.method, row.route)});
  }
  if (!answer.others.empty()) {
    printLine("");
    printLine("Other requests with this id or trace, which \"hotframe request KEY\" opens:");
    table.print();
  }
}

void renderTimeline(const TimelineAnswer& answer, bool all) {
  const auto& request = answer.request;
  printLine(fmt::format("{}{} in {}, process {}, at {}", requestLine(request.method, request.route),
                        statusOf(request).empty() ? "" : fmt::format(" ({})", statusOf(request)),
                        request.service, request.pid, formatUnixTime(request.start)));
  std::string names = "id " + request.id;
  names += request.traceId.empty() ? "" : ", trace " + request.traceId;
  names += request.spanId.empty() ? "" : ", span " + request.spanId;
  for (const auto& [key, value] : request.labels) {
    names += fmt::format(", {}={}", key, value);
  }
  printLine(names);
  // A killed process did not tell.
  const auto memory = request.peakMemoryBytes > 0
                          ? ", " + formatSize(request.peakMemoryBytes) + " of memory at most"
                          : "";
  const auto growth = formatGrowth(static_cast<double>(request.memoryGrowthBytes));
  printLine(fmt::format("{} wall, {} cpu{}{}", formatSeconds(request.wallSeconds),
                        formatSeconds(request.cpuSeconds), memory,
                        growth.empty() ? "" : ", " + growth + " at its end"));
  printFailure(answer, all);
  printLine("");

  TextTable table({">AT", ">TOOK", "", "STATE", "CALL", "CALLED FROM"});
  std::size_t hidden = 0;
  for (const auto& span : answer.spans) {
    if (!all && span.depth > 0 && span.wallSeconds < kLeastShare * answer.sampledSeconds) {
      ++hidden;
      continue;
    }
    table.add({formatSeconds(span.startSeconds), formatSeconds(span.wallSeconds),
               bar(span.wallSeconds, answer.sampledSeconds), stateShares(span.states),
               std::string(span.depth, ' ') + span.name, location(span.file, span.line)});
  }
  table.print();
  if (hidden > 0) {
    printLine(fmt::format("and {} under 2% each (--all shows them)", counted(hidden, "call")));
  }
  printCallSteps(answer, all);
  printErrorsAndHeap(answer, all);
  printTotals(answer, all);
  printOthers(answer);
  if (answer.omittedSeconds > 0) {
    warn(formatSeconds(answer.omittedSeconds) + " of samples did not fit in the timeline");
  }
}

}  // namespace

Command requestCommand() {
  return {"request",
          "Show what one request did, in order",
          Options{{"id", "ID", "A request id or a trace id, or its first characters"},
                  {"--all", "", "Also show the steps that took under 2%"},
                  ownOption()} +
              sourceOptions(),
          {"hotframe request 5f0c2a9be1d04c77"},
          [](const Parameters& parameters) {
            return show<TimelineAnswer>(
                ask("request", timeline, parameters), parameters,
                [&](const auto& answer) { renderTimeline(answer, parameters.has("all")); });
          }};
}

}  // namespace hotframe
