// hotframe report: what is wrong, in sentences, each with the command that shows its evidence.
#include <fmt/core.h>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/query/findings/commands.h"
#include "daemon/query/findings/findings.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// What makes a finding's command ask the same source, about the same time.
std::string optionsToRepeat(const Finding& finding, const Parameters& parameters) {
  const auto& view = finding.evidence.view;
  const bool takesRange = view != "compare" && view != "request";
  Parameters options;
  for (const std::string name : {"since", "until", "server", "token-file", "ca-file"}) {
    if (const auto value = parameters.get(name);
        value && (takesRange || (name != "since" && name != "until"))) {
      options.add(name, *value);
    }
  }
  if (parameters.has("allow-plain-http")) {
    options.add("allow-plain-http", "");
  }
  const auto input = parameters.get("input");
  return shellOptions(options) + (input ? " -i " + shellWord(*input) : "");
}

void printFinding(std::size_t number, const Finding& finding, const Parameters& parameters) {
  const auto printDetail = [](const char* what, const std::string& text) {
    printLine(fmt::format("    {:<6} {}", what, text));
  };
  const auto& evidence = finding.evidence;
  printLine(fmt::format("{:>2}. {}", number, finding.text));
  if (!evidence.call.empty()) {
    printDetail(evidence.callKind.c_str(), briefCall({.name = evidence.call}));
  }
  if (evidence.place && !evidence.place->file.empty()) {
    printDetail("code", location(evidence.place->file, evidence.place->line));
  }
  if (evidence.began) {
    printDetail("since", formatUnixTime(*evidence.began));
  }
  printDetail("see", finding.command + optionsToRepeat(finding, parameters));
  printLine("");
}

void renderReport(const FindingsAnswer& answer, const Parameters& parameters) {
  for (std::size_t number = 0; const auto& finding : answer.rows) {
    printFinding(++number, finding, parameters);
  }
  printMore(answer.rowCount, answer.rows.size(), "finding");
  if (!answer.lookedAt.empty()) {
    printLine((answer.rowCount == 0 ? "No findings" : counted(answer.rowCount, "finding")) + ". " +
              answer.lookedAt);
  }
  if (parameters.has("thresholds")) {
    TextTable table({"FINDING", "RULE (EACH FIGURE IS A MINIMUM)"});
    for (const auto& rule : answer.rules) {
      table.add({rule.kind, rule.text});
    }
    printLine("");
    table.print();
  } else if (answer.rowCount == 0 && !answer.lookedAt.empty()) {
    printLine(
        "It looked for failures, new errors, slowdowns, leaks, repeated and slow calls, costly "
        "code and a lack of cores (--thresholds has the rules).");
  }
}

}  // namespace

Command reportCommand() {
  return {
      "report",
      "Say what is failing, slow or growing, and which code is to blame",
      Options{{"--thresholds", "", "Also list the rule for each kind of finding"}, limitOption()} +
          queryOptions(),
      {"hotframe report", "hotframe report --since 15m --service shop",
       "hotframe report -i profile.hotframe"},
      [](const Parameters& parameters) {
        auto question = parameters;
        question.remove("thresholds");
        return show<FindingsAnswer>(ask("findings", findings, question), parameters,
                                    [&](const auto& answer) { renderReport(answer, parameters); });
      }};
}

}  // namespace hotframe
