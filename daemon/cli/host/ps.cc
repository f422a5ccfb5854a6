// hotframe ps: what this host's processes are doing right now.
#include "daemon/cli/ask.h"
#include "daemon/cli/host/host_commands.h"
#include "daemon/query/host/answers.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

std::string firstLocation(const ProcessRow& row) {
  for (const auto& frame : row.frames) {
    if (!frame.file.empty()) {
      return location(frame.file, frame.line);
    }
  }
  return {};
}

void renderPs(const ProcessesAnswer& answer) {
  TextTable table(
      {">PID", "SERVICE", "STATE", ">AGE", ">MEMORY", "REQUEST", "FUNCTION", "LOCATION"});
  for (const auto& row : answer.rows) {
    table.add({std::to_string(row.pid), row.service, row.state,
               row.ageSeconds > 0 ? formatSeconds(row.ageSeconds) : "",
               row.memoryBytes ? formatSize(*row.memoryBytes) : "",
               requestLine(row.method, row.route), row.function, firstLocation(row)});
  }
  table.print();
}

}  // namespace

Command psCommand() {
  return {"ps",
          "List this host's PHP processes and what each is doing",
          Options{{"--service", "NAME", "Only this service"}} + daemonOptions(),
          {"hotframe ps --service shop"},
          [](const Parameters& parameters) {
            return show<ProcessesAnswer>(askDaemon("GET", "ps", parameters), parameters, renderPs);
          }};
}

}  // namespace hotframe
