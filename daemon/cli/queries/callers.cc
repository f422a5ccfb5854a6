// hotframe callers: who calls a function, and whom it calls.
#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/query_commands.h"

namespace hotframe {
namespace {

void renderCallers(const CallersAnswer& answer) {
  printLine(functionHeadline(answer));
  printLine("");
  callersTable(answer).print();
  printMore(answer.callerCount, answer.callers.size(), "caller");
  printMore(answer.calleeCount, answer.callees.size(), "callee");
}

}  // namespace

TextTable callersTable(const CallersAnswer& answer) {
  const double whole = answer.function.totalSeconds;
  TextTable table({"", ">SHARE", ">TOTAL", "", "FUNCTION", "HOTTEST CALL"});
  const auto add = [&](const char* role, double seconds, const std::string& name,
                       const std::string& place, Tone tone) {
    table.add({role, percent(seconds, whole), formatAmount(seconds, answer.unit),
               bar(seconds, whole), name, place},
              tone);
  };
  for (const auto& row : answer.callers) {
    add("caller", row.totalSeconds, row.name, location(row.file, row.line), Tone::kPlain);
  }
  add("self", answer.selfSeconds, answer.function.name, "", Tone::kHeading);
  for (const auto& row : answer.callees) {
    add("callee", row.totalSeconds, row.name, location(answer.function.file, row.line),
        Tone::kPlain);
  }
  return table;
}

Command callersCommand() {
  return {"callers",
          "Show a function's callers and callees",
          Options{{"function", "FUNCTION", "The function's name, or a part of it"},
                  fileOption(),
                  limitOption()} +
              measuredOptions(),
          {"hotframe callers preg_match -i profile.hotframe",
           "hotframe callers PDOStatement::execute --route /cart --time blocked"},
          [](const Parameters& parameters) {
            return showFunction<CallersAnswer>(ask("callers", callers, parameters), parameters,
                                               renderCallers);
          }};
}

}  // namespace hotframe
