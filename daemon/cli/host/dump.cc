// hotframe dump: one process's stack or objects right now.
#include <fmt/core.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/host/host_commands.h"
#include "daemon/profile/units.h"
#include "daemon/query/host/answers.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

void printStack(const ProcessRow& row) {
  TextTable table({">#", "FUNCTION", "LOCATION"});
  for (std::size_t i = 0; const auto& frame : row.frames) {
    table.add({std::to_string(i++), frame.name, location(frame.file, frame.line)});
  }
  table.print();
}

void printObjects(const ProcessRow& row) {
  constexpr std::size_t kShown = 30;
  if (!row.objects) {
    printLine(row.state == "idle"
                  ? "It is between requests, and PHP has freed all objects of the last one."
                  : "Its request ended before the objects were counted, or its agent is too old to "
                    "count them.");
    return;
  }
  ObjectRow all;
  TextTable table({">OBJECTS", ">SIZE", "CLASS"});
  for (std::size_t i = 0; const auto& [name, count, bytes] : *row.objects) {
    addTo(all.count, count);
    addTo(all.bytes, bytes);
    if (i++ < kShown) {
      table.add({formatAmount(static_cast<double>(count), ""), formatSize(bytes), name});
    }
  }
  printLine(fmt::format("{}{}{}, which take {} without their strings and arrays",
                        row.memoryBytes ? formatSize(*row.memoryBytes) + " in use; " : "",
                        row.objectsEstimated ? "about " : "", counted(all.count, "object"),
                        formatSize(all.bytes)));
  table.print();
  if (row.objects->size() > kShown) {
    printLine(fmt::format("and {} (--json shows them)",
                          counted(row.objects->size() - kShown, "more class")));
  }
}

void renderDump(const ProcessesAnswer& answer, bool objects) {
  for (const auto& row : answer.rows) {
    printLine(fmt::format("process {}{} ({}, {} {}): {}", row.pid,
                          answer.rows.size() > 1 ? fmt::format(" thread {}", row.thread) : "",
                          row.service, row.runtime, row.serverApi, row.state));
    if (!row.requestId.empty()) {
      printLine(fmt::format("{} for {}, request {}", requestLine(row.method, row.route),
                            formatSeconds(row.ageSeconds), row.requestId));
    }
    objects ? printObjects(row) : printStack(row);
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
  return show<ProcessesAnswer>(
      json, parameters, [&](const auto& answer) { renderDump(answer, parameters.has("memory")); });
}

}  // namespace

Command dumpCommand() {
  return {"dump",
          "Print a process's PHP stack, even if it is stuck",
          Options{{"pid", "PID", "As \"hotframe ps\" lists it"},
                  {"--memory", "", "Count its live objects by class instead"}} +
              daemonOptions(),
          {"hotframe dump 4711", "hotframe dump --memory 4711"},
          runDump};
}

}  // namespace hotframe
