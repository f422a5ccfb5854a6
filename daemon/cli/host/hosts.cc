// hotframe hosts: the hosts that forward to a central daemon, and how each is doing.
#include <fmt/core.h>

#include <cmath>

#include "daemon/cli/ask.h"
#include "daemon/cli/host/host_commands.h"
#include "daemon/query/host/answers.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

std::string describeBacklog(const HostRow& row) {
  return row.backlogSegments == 0 ? "none"
                                  : fmt::format("{}, {}", formatSize(row.backlogBytes),
                                                formatSeconds(row.backlogSeconds));
}

void renderHosts(const HostsAnswer& answer) {
  TextTable table({"HOST", "ADDRESS", ">LAST CONTACT", "VERSION", ">AGENTS", ">BACKLOG", ">LOST",
                   ">CLOCK SKEW", "PROBLEM"});
  for (const auto& row : answer.rows) {
    const bool skewed = std::abs(row.clockSkewSeconds) > 5;
    table.add({row.host, row.address, formatSeconds(row.silentSeconds) + " ago", row.version,
               std::to_string(row.agents), describeBacklog(row),
               row.lostSeconds > 0 ? formatSeconds(row.lostSeconds) : "nothing",
               fmt::format("{:+.2f}s", row.clockSkewSeconds),
               row.silent           ? "silent"
               : !row.error.empty() ? row.error
               : skewed             ? "its clock is wrong"
                                    : ""});
  }
  table.print();
}

}  // namespace

Command hostsCommand() {
  return {"hosts",
          "List the hosts that forward to a central daemon",
          daemonOptions(),
          {"hotframe hosts --server https://central.example.com:7071 --token-file read.token"},
          [](const Parameters& parameters) {
            return show<HostsAnswer>(askDaemon("GET", "hosts", parameters), parameters,
                                     renderHosts);
          }};
}

}  // namespace hotframe
