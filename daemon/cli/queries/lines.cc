// hotframe lines: a function's source, with the time beside each line.
#include <fmt/core.h>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/query/code/source_file.h"

namespace hotframe {
namespace {

std::string withoutTabs(const std::string& source) {
  constexpr std::size_t kTabWidth = 4;
  std::string text;
  for (const char c : source) {
    text.append(c == '\t' ? kTabWidth - text.size() % kTabWidth : 1, c == '\t' ? ' ' : c);
  }
  return text;
}

std::string detailOfLine(const LineRow& row) {
  auto parts = row.inside;
  for (const auto& call : row.calls) {
    parts.push_back({call.name, call.totalSeconds});
  }
  std::stable_sort(parts.begin(), parts.end(),
                   [](const Callee& a, const Callee& b) { return a.selfSeconds > b.selfSeconds; });
  const auto text = mostlyIn(parts, row.totalSeconds);
  return text.empty() ? row.opcode : text;
}

void renderLines(const LinesAnswer& answer) {
  printLine(linesHeadline(answer));
  printLine("");
  linesTable(answer).print();
  if (!answer.sourceNote.empty()) {
    warn(answer.sourceNote);
  }
}

}  // namespace

Option fileOption() {
  return {"--file", "PATH", "If several functions have that name, take the one in this file"};
}

Option sourceRootOption() { return {"--source-root", "DIR", "A checkout to read the source from"}; }

std::string functionHeadline(const FunctionAnswer& answer) {
  const auto& function = answer.function;
  const bool isPlaced = !function.file.empty() && function.file != function.name;
  return fmt::format("{}{}: {} ({} of all), {} self", function.name,
                     isPlaced ? " at " + location(function.file, function.line) : "",
                     formatAmount(function.totalSeconds, answer.unit),
                     percent(function.totalSeconds, answer.profileSeconds),
                     formatAmount(answer.selfSeconds, answer.unit));
}

// A line's self time includes the internal functions that it calls, so here the function's does
// too.
std::string linesHeadline(const LinesAnswer& answer) {
  FunctionAnswer whole = answer;
  double inside = 0;
  for (const auto& row : answer.rows) {
    for (const auto& callee : row.inside) {
      inside += callee.selfSeconds;
    }
  }
  whole.selfSeconds += inside;
  return functionHeadline(whole) +
         (inside > 0 ? ", of which " + formatAmount(inside, answer.unit) + " in internal functions"
                     : "");
}

LinesAnswer askLines(Parameters parameters) {
  const auto root = parameters.get("source-root");
  parameters.remove("source-root");
  auto answer = fromJson<LinesAnswer>(ask("lines", lines, parameters));
  addSource(answer, root);
  return answer;
}

TextTable linesTable(const LinesAnswer& answer) {
  const double whole = answer.function.totalSeconds;
  TextTable table({">TOTAL%", ">TOTAL", "", ">SELF", ">LINE", "SOURCE", "MOSTLY"});
  const LineRow* previous = nullptr;
  for (const auto& row : answer.rows) {
    if (previous != nullptr && previous->source && row.line > previous->line + 1) {
      table.add({"", "", "", "", "...", "", ""}, Tone::kFaint);
    }
    const bool ran = row.totalSeconds > 0;
    table.add({ran ? percent(row.totalSeconds, whole) : "",
               ran ? formatAmount(row.totalSeconds, answer.unit) : "", bar(row.totalSeconds, whole),
               row.selfSeconds > 0 ? formatAmount(row.selfSeconds, answer.unit) : "",
               row.line == 0 ? "?" : std::to_string(row.line), withoutTabs(row.source.value_or("")),
               detailOfLine(row)},
              ran ? Tone::kPlain : Tone::kFaint);
    previous = &row;
  }
  return table;
}

Command linesCommand() {
  return {"lines",
          "Show a function's source with the time beside each line",
          Options{{"function", "FUNCTION", "The function's name, or a part of it"},
                  fileOption(),
                  sourceRootOption()} +
              measuredOptions(),
          {"hotframe lines Cart::total -i profile.hotframe",
           "hotframe lines total --since 15m --source-root ~/shop"},
          [](const Parameters& parameters) {
            return showFunction<LinesAnswer>(toJson(askLines(parameters)), parameters, renderLines);
          }};
}

}  // namespace hotframe
