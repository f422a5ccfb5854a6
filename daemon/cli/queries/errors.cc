// hotframe errors: exceptions, warnings and fatal errors.
#include <fmt/core.h>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/query_commands.h"

namespace hotframe {
namespace {

std::string routesOf(const ErrorRow& row) {
  if (row.routes.empty()) {
    return "";
  }
  const auto& most = row.routes.front();
  const auto name = most.route.empty() ? most.service : requestLine(most.method, most.route);
  return row.routes.size() > 1 ? fmt::format("{} and {} more", name, row.routes.size() - 1) : name;
}

void renderErrors(const ErrorsAnswer& answer) {
  if (answer.rows.empty()) {
    return;
  }
  printLine(fmt::format(
      "{}{}{}", counted(answer.count, "error"),
      answer.requests > 0 ? fmt::format(" in {}, of which {} failed",
                                        counted(answer.requests, "request"), answer.failedRequests)
                          : "",
      answer.lostCount > 0 ? fmt::format("; {} more were lost", answer.lostCount) : ""));
  printLine("");
  TextTable table({">COUNT", ">UNCAUGHT", "KIND", "ERROR", "LOCATION", "FUNCTION", "ROUTE"});
  for (const auto& row : answer.rows) {
    const auto& error = row.error;
    table.add({formatAmount(static_cast<double>(row.count), ""),
               row.uncaught > 0 ? formatAmount(static_cast<double>(row.uncaught), "") : "",
               error.kind, error.cause.empty() ? error.name : error.cause,
               location(error.file, error.line), error.function == error.file ? "" : error.function,
               routesOf(row)});
  }
  table.print();
  printMore(answer.rowCount, answer.rows.size(), "row");
}

}  // namespace

Command errorsCommand() {
  return {
      "errors",
      "Show exceptions, warnings and fatal errors, most frequent first",
      Options{{"--kind", "exception|warning|notice|deprecation|fatal", "Only errors of this kind"},
              limitOption()} +
          queryOptions(),
      {"hotframe errors --since 15m", "hotframe errors --kind exception --route /checkout"},
      [](const Parameters& parameters) {
        return show<ErrorsAnswer>(ask("errors", errors, parameters), parameters, renderErrors);
      }};
}

}  // namespace hotframe
