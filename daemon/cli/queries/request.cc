// hotframe request: what one request did, in order.
#include <fmt/core.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

void renderTimeline(const TimelineAnswer& answer, bool all) {
  const auto& request = answer.request;
  printLine(fmt::format("{}{} in {}, process {}, at {}", requestLine(request.method, request.route),
                        statusOf(request).empty() ? "" : fmt::format(" ({})", statusOf(request)),
                        request.service, request.pid, formatUnixTime(request.start)));
  // A killed process did not tell.
  const auto memory = request.peakMemoryBytes > 0
                          ? ", " + formatSize(request.peakMemoryBytes) + " of memory at most"
                          : "";
  printLine(fmt::format("{} wall, {} cpu{}", formatSeconds(request.wallSeconds),
                        formatSeconds(request.cpuSeconds), memory));
  printLine("");

  TextTable table({">AT", ">TOOK", "", "STATE", "CALL", "CALLED FROM"});
  std::size_t hidden = 0;
  for (const auto& span : answer.spans) {
    if (!all && span.depth > 0 && span.wallSeconds < 0.02 * answer.sampledSeconds) {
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
  if (answer.omittedSeconds > 0) {
    warn(formatSeconds(answer.omittedSeconds) + " of samples did not fit in the timeline");
  }
}

}  // namespace

Command requestCommand() {
  return {"request",
          "Show what one request did, in order",
          Options{{"id", "ID", "As \"hotframe requests\" lists it"},
                  {"--all", "", "Show short calls too"}} +
              sourceOptions(),
          {"hotframe request 5f0c2a9be1d04c77"},
          [](const Parameters& parameters) {
            return show<TimelineAnswer>(
                ask("request", timeline, parameters), parameters,
                [&](const auto& answer) { renderTimeline(answer, parameters.has("all")); });
          }};
}

}  // namespace hotframe
