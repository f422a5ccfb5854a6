// hotframe dump: one process's stack right now.
#include <fmt/core.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/host/host_commands.h"
#include "daemon/query/host/answers.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

void renderDump(const ProcessesAnswer& answer) {
  for (const auto& row : answer.rows) {
    printLine(fmt::format("process {}{} ({}, {} {}): {}", row.pid,
                          answer.rows.size() > 1 ? fmt::format(" thread {}", row.thread) : "",
                          row.service, row.runtime, row.serverApi, row.state));
    if (!row.requestId.empty()) {
      printLine(fmt::format("{} for {}, request {}", requestLine(row.method, row.route),
                            formatSeconds(row.ageSeconds), row.requestId));
    }
    TextTable table({">#", "FUNCTION", "LOCATION"});
    for (std::size_t i = 0; const auto& frame : row.frames) {
      table.add({std::to_string(i++), frame.name, location(frame.file, frame.line)});
    }
    table.print();
  }
}

int runDump(const Parameters& parameters) {
  const auto json = askDaemon("GET", "dump", parameters);
  if (fromJson<ProcessesAnswer>(json).partial) {
    print(parameters.has("json") ? json : "");
    throw std::runtime_error(
        fmt::format("process {} is not answering: it may be stopped, or starved of CPU",
                    parameters.get("pid").value_or("")));
  }
  return show<ProcessesAnswer>(json, parameters, renderDump);
}

}  // namespace

Command dumpCommand() {
  return {"dump",
          "Print a process's PHP stack, even if it is stuck",
          Options{{"pid", "PID", "As \"hotframe ps\" lists it"}} + daemonOptions(),
          {"hotframe dump 4711"},
          runDump};
}

}  // namespace hotframe
