// hotframe routes: how many requests each route had, and how long they took.
#include <fmt/core.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/cli/queries/request_facts.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

void renderRoutes(const RoutesAnswer& answer) {
  TextTable table({">REQUESTS", ">FAILED", ">P50", ">P95", ">P99", ">WALL/REQ", ">CPU", ">BLOCKED",
                   ">RUNNABLE", ">MATCHING", ">SQL/REQ", ">HTTP/REQ", ">CACHE/REQ", ">MEMORY",
                   ">GROWTH/JOB", "SERVICE", "ROUTE"});
  for (const auto& row : answer.rows) {
    const auto each = [&](double seconds) {
      return fmt::format("{:.1f}ms", 1e3 * seconds / static_cast<double>(row.requests));
    };
    const auto callsOf = [&](const CallTotal& total) {
      const double count = static_cast<double>(total.count) / static_cast<double>(row.requests);
      return total.count == 0 ? ""
                              : fmt::format("{:.{}f} in {}", count,
                                            count < 9.5 && total.count % row.requests != 0 ? 1 : 0,
                                            each(total.seconds));
    };
    table.add({std::to_string(row.requests),
               row.errors > 0 ? fmt::format("{} ({})", row.errors,
                                            percent(static_cast<double>(row.errors),
                                                    static_cast<double>(row.requests)))
                              : "",
               formatSeconds(row.p50Seconds), formatSeconds(row.p95Seconds),
               formatSeconds(row.p99Seconds), each(row.wallSeconds), each(row.states.cpu),
               each(row.states.blocked), each(row.states.runnable),
               row.matchingSeconds ? each(*row.matchingSeconds) : "", callsOf(row.calls[0]),
               callsOf(row.calls[1]), callsOf(row.calls[2]),
               row.peakMemoryBytes > 0 ? formatSize(row.peakMemoryBytes) : "",
               formatGrowth(row.memoryGrowthBytes / static_cast<double>(row.requests)), row.service,
               requestLine(row.method, row.route)});
  }
  table.print();
  printMore(answer.rowCount, answer.rows.size(), "route");
  if (answer.lostRequests > 0) {
    warn(fmt::format("{} went unreported: \"hotframe status\" gives the causes",
                     counted(answer.lostRequests, "more request")));
  }
}

}  // namespace

Command routesCommand() {
  return {"routes",
          "Show each route's requests, failures, latency, time by state, calls and memory",
          Options{limitOption()} + queryOptions(),
          {"hotframe routes --since 15m", "hotframe routes --focus PDO"},
          [](const Parameters& parameters) {
            return show<RoutesAnswer>(ask("routes", routes, parameters), parameters, renderRoutes);
          }};
}

}  // namespace hotframe
