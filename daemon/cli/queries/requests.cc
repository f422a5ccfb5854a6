// hotframe requests: the requests whose timelines were kept.
#include "daemon/cli/ask.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

void renderRequests(const RequestsAnswer& answer) {
  TextTable table({"ID", "STARTED", ">WALL", ">CPU", ">MEMORY", ">STATUS", "SERVICE", "REQUEST"});
  for (const auto& row : answer.rows) {
    table.add({row.id, formatUnixTime(row.start), formatSeconds(row.wallSeconds),
               formatSeconds(row.cpuSeconds),
               row.outcome == "killed" ? "" : formatSize(row.peakMemoryBytes), statusOf(row),
               row.service, requestLine(row.method, row.route)});
  }
  table.print();
}

}  // namespace

std::string statusOf(const RequestRow& request) {
  if (request.status != 0) {
    return std::to_string(request.status);
  }
  return request.outcome == "ok" ? "" : request.outcome;
}

Command requestsCommand() {
  return {"requests",
          "List the requests that were kept whole, slowest first",
          Options{{"--slower-than", "DURATION", "Only those that took this long"}, limitOption()} +
              queryOptions(),
          {"hotframe requests --slower-than 500ms --route /cart"},
          [](const Parameters& parameters) {
            return show<RequestsAnswer>(ask("requests", requests, parameters), parameters,
                                        renderRequests);
          }};
}

}  // namespace hotframe
