// hotframe calls: statements and outbound calls, and those that requests repeat.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/query_commands.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

std::string numberOf(std::uint64_t count) {
  return count > 0 ? formatAmount(static_cast<double>(count), "") : "";
}

// A statement is long, so each row takes several lines.
void printRepeated(const CallRow& row) {
  const auto requests = static_cast<double>(row.requests);
  const auto usual = std::llround(static_cast<double>(row.calls) / requests);
  printLine("");
  printLine(fmt::format("{} times a request{} on {} in {}: {} a request, in {}", usual,
                        row.mostPerRequest > static_cast<std::uint64_t>(usual)
                            ? fmt::format(" ({} at most)", row.mostPerRequest)
                            : "",
                        row.route.empty() ? "[no route]" : requestLine(row.method, row.route),
                        row.service, formatSeconds(row.totalSeconds / requests),
                        counted(row.requests, "request")));
  printLine(fmt::format("  {:<6}  {}", row.kind, row.name));
  const auto printPlace = [](const char* what, const std::optional<CodePlace>& place) {
    if (place) {
      printLine(fmt::format("  {:<6}  {}{}", what, location(place->file, place->line),
                            place->name == place->file ? "" : " in " + place->name));
    }
  };
  printPlace("loop", row.loop);
  printPlace("caller", row.caller == row.loop ? std::nullopt : row.caller);
}

void renderCalls(const CallsAnswer& answer, bool repeated) {
  if (answer.rows.empty()) {
    return;
  }
  printLine(fmt::format(
      "{} in {}{}{}", formatSeconds(answer.totalSeconds), counted(answer.calls, "call"),
      answer.requests > 0 ? " of " + counted(answer.requests, "request") : "",
      answer.lostSeconds > 0 ? "; " + formatSeconds(answer.lostSeconds) + " more was lost" : ""));
  if (repeated) {
    std::ranges::for_each(answer.rows, printRepeated);
  } else {
    printLine("");
    callsTable(answer.rows).print();
  }
  printMore(answer.rowCount, answer.rows.size(), "row");
}

}  // namespace

std::string briefCall(const CallRow& row) {
  constexpr std::size_t kLongest = 160;
  const auto name = cutText(row.name, kLongest);
  return fmt::format("{}{}", name, name.size() < row.name.size() ? "..." : "");
}

TextTable callsTable(std::span<const CallRow> rows) {
  TextTable table(
      {">TOTAL", ">CALLS", ">EACH", ">MOST/REQ", ">ERRORS", "KIND", "TARGET", "CALLER", "CALL"});
  for (const auto& row : rows) {
    table.add(
        {formatSeconds(row.totalSeconds), numberOf(row.calls),
         row.calls > 0 ? formatSeconds(row.totalSeconds / static_cast<double>(row.calls)) : "",
         numberOf(row.mostPerRequest), numberOf(row.errors), row.kind, row.target,
         row.caller ? location(row.caller->file, row.caller->line) : "", briefCall(row)});
  }
  return table;
}

Command callsCommand() {
  return {"calls",
          "Show SQL statements, HTTP calls and cache commands, longest first",
          Options{{"--kind", "sql|http|cache", "Only calls of this kind"},
                  {"--repeated", "", "Only calls that a request makes five times or more (N+1)"},
                  limitOption()} +
              queryOptions(),
          {"hotframe calls --route /cart", "hotframe calls --repeated --since 15m",
           "hotframe calls --kind http"},
          [](const Parameters& parameters) {
            return show<CallsAnswer>(
                ask("calls", calls, parameters), parameters,
                [&](const auto& answer) { renderCalls(answer, parameters.has("repeated")); });
          }};
}

}  // namespace hotframe
