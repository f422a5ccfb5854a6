// hotframe requests: the requests whose timelines were kept.
#include "daemon/cli/ask.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/cli/queries/request_facts.h"
#include "daemon/query/errors/error_rows.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

std::string failureOf(const RequestRow& row) {
  if (!row.error) {
    return "";
  }
  const auto& own = row.errorCaller;
  return errorAndPlace(*row.error) +
         (own && own->file != row.error->file ? ", from " + location(own->file, own->line) : "");
}

}  // namespace

void renderRequests(const RequestsAnswer& answer) {
  TextTable table({"ID", "STARTED", ">WALL", ">CPU", ">MEMORY", ">GROWTH", ">STATUS", "SERVICE",
                   "REQUEST", "FAILED WITH"});
  for (const auto& row : answer.rows) {
    table.add({row.id, formatUnixTime(row.start), formatSeconds(row.wallSeconds),
               formatSeconds(row.cpuSeconds),
               row.peakMemoryBytes > 0 ? formatSize(row.peakMemoryBytes) : "",
               row.method.empty() ? formatGrowth(static_cast<double>(row.memoryGrowthBytes)) : "",
               statusOf(row), row.service, requestLine(row.method, row.route), failureOf(row)});
  }
  table.print();
}

std::string statusOf(const RequestRow& request) {
  const bool statusSaysIt =
      request.outcome == "ok" || (request.outcome == "error" && request.status >= 500);
  const auto status = request.status != 0 ? std::to_string(request.status) : "";
  return statusSaysIt ? status : status + (status.empty() ? "" : " ") + request.outcome;
}

Command requestsCommand() {
  return {"requests",
          "List the slow, failed and randomly kept requests, slowest first",
          Options{{"--slower-than", "DURATION", "Only requests that took at least this long"},
                  {"--outcome", "ok|error|out_of_memory|timeout|killed",
                   "Only requests that ended in this way"},
                  {"--status", "STATUS", "Only requests with this HTTP status, such as 503 or 5xx"},
                  limitOption()} +
              queryOptions(),
          {"hotframe requests --slower-than 500ms --route /cart", "hotframe requests --status 5xx",
           "hotframe requests --outcome out_of_memory"},
          [](const Parameters& parameters) {
            return show<RequestsAnswer>(ask("requests", requests, parameters), parameters,
                                        renderRequests);
          }};
}

}  // namespace hotframe
