// hotframe diff: what changed between two files, two selectors, or around a time.
#include "daemon/query/diff/diff.h"

#include <fmt/core.h>
#include <unistd.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/queries/diff_text.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/query/diff/selectors.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

constexpr int kUndecided = 1;
constexpr int kOverTheLimit = 3;

// What looks like neither is taken for a file, whose absence is then the error.
bool namesFile(const std::string& text) {
  const bool isRange = text.find("..") != std::string::npos && text.find('/') == std::string::npos;
  return ::access(text.c_str(), F_OK) == 0 || (!isRange && text.find('=') == std::string::npos);
}

SideAnswer askSide(const Parameters& parameters, const std::string& text) {
  const bool isFile = namesFile(text);
  auto side = sideParameters(parameters, isFile ? "" : text);
  const bool readsFile = isFile || parameters.has("input");
  for (const auto& option : readsFile ? sourceOptions() : daemonOptions()) {
    const auto name = option.names.substr(option.names.rfind("--") + 2);
    if (const auto value = parameters.get(name); value && !(isFile && name == "server")) {
      side.add(name, *value);
    }
  }
  if (isFile) {
    side.add("input", text);
  }
  auto answer = fromJson<SideAnswer>(ask("diff-side", diffSide, side));
  answer.totals.selector = isFile ? "" : text;
  return answer;
}

std::string askDiff(Parameters parameters, const std::array<std::string, 2>& texts) {
  parameters.remove("markdown");
  if (namesFile(texts[0]) || namesFile(texts[1])) {
    if (namesFile(texts[0]) && namesFile(texts[1]) && parameters.has("input")) {
      throw UsageError("-i names the file that selectors choose from, but both sides are files");
    }
    const auto base = askSide(parameters, texts[0]);
    return toJson(compareSides(base, askSide(parameters, texts[1]), parameters));
  }
  if (parameters.has("at")) {
    for (const auto* settled : {"at", "window", "since", "until"}) {
      parameters.remove(settled);
    }
  }
  for (const auto& [name, text] : {std::pair("base", texts[0]), {"new", texts[1]}}) {
    parameters.remove(name);
    parameters.add(name, withUnixTimes(text));
  }
  return ask("diff", diff, parameters);
}

void printSides(const DiffAnswer& answer, const std::array<std::string, 2>& names) {
  const bool isTime = answer.unit == "seconds";
  TextTable table({"", "", ">TOTAL", ">SAMPLES", ">REQUESTS", ">FAILED", ">PER REQUEST", ">LOST",
                   ">SPEED", "STATES"});
  for (const int i : {0, 1}) {
    const auto& side = i == 0 ? answer.base : answer.next;
    const auto number = [](std::uint64_t count) {
      return count > 0 ? formatAmount(static_cast<double>(count), "") : "";
    };
    table.add(
        {i == 0 ? "base" : "new",
         names[i].empty() ? formatUnixTime(side.since.value_or(0)) + " to " +
                                formatUnixTime(side.until.value_or(0))
                          : names[i],
         formatAmount(side.totalSeconds, answer.unit) +
             (isTime || answer.unit == "bytes" ? "" : " " + answer.unit),
         isTime ? number(side.samples) : "", number(side.requests), number(side.errors),
         side.serviceRequests.size() == 1 ? formatAmount(side.comparedSeconds, answer.unit) : "",
         side.lostSeconds > 0 ? formatAmount(side.lostSeconds, answer.unit) : "",
         side.speed ? fmt::format("{:.2f}", *side.speed) : "",
         isTime ? stateShares(side.states) : ""});
  }
  table.print();
}

void printChanges(const DiffAnswer& answer) {
  const std::string each = answer.per == "request" ? "/REQ" : "";
  TextTable table({"", ">CHANGE" + each, "95% INTERVAL", ">OF BASE", ">BASE" + each, ">NEW" + each,
                   "P50", "P95", "P99", "SERVICE", answer.by == "route" ? "ROUTE" : "FUNCTION",
                   "LOCATION", ""});
  for (const auto& row : answer.rows) {
    const bool onBoth = row.verdict != "added" && row.verdict != "removed";
    const auto percentile = [&](double Latency::*which) {
      const auto of = [&](const std::optional<Latency>& latency) {
        return latency ? formatSeconds((*latency).*which) : "none";
      };
      return answer.by == "route" ? of(row.baseLatency) + " > " + of(row.newLatency) : "";
    };
    table.add({verdictInWords(row, answer.unit),
               onBoth ? signedAmount(row.changeSeconds, answer.unit) : "",
               onBoth ? signedAmount(row.lowSeconds, answer.unit) + " to " +
                            signedAmount(row.highSeconds, answer.unit)
                      : "",
               onBoth ? fmt::format("{:+.1f}%", 100 * row.share) : "",
               formatAmount(row.baseSeconds, answer.unit),
               formatAmount(row.newSeconds, answer.unit), percentile(&Latency::p50Seconds),
               percentile(&Latency::p95Seconds), percentile(&Latency::p99Seconds), row.service,
               row.name, row.name == row.file ? "" : location(row.file, row.line), remarkOn(row)},
              row.verdict == "slower" || row.verdict == "failing" ? Tone::kBad
              : row.verdict == "faster"                           ? Tone::kGood
              : row.verdict == "noise"                            ? Tone::kFaint
                                                                  : Tone::kPlain);
  }
  table.print();
}

void renderDiff(const DiffAnswer& answer, const Parameters& parameters) {
  for (const auto& headline : answer.headlines) {
    printLine(headline.text);
  }
  if (answer.base.comparedSeconds <= 0) {
    return;
  }
  if (!answer.headlines.empty()) {
    printLine("");
  }
  printSides(answer, {parameters.get("base").value_or(""), parameters.get("new").value_or("")});
  for (const auto& remark : answer.remarks) {
    printLine(remark);
  }
  printLine("");
  printChanges(answer);
  if (parameters.has("noise")) {
    printMore(answer.changeCount + answer.noiseCount, answer.rows.size(), "row");
    return;
  }
  printMore(answer.changeCount, answer.rows.size(), "change");
  if (answer.noiseCount > 0) {
    const auto none = answer.headlines.empty()
                          ? "no change, with"
                          : fmt::format("no single {} stands out, with", answer.by);
    printLine(fmt::format("{} {} within noise (--noise shows them)",
                          answer.changeCount == 0 ? none : "and",
                          counted(answer.noiseCount, answer.by)));
  }
}

int runDiff(const Parameters& parameters) {
  const bool limitsCalls = parameters.parse("fail-over-calls", parseCount).has_value();
  const bool limit = parameters.parse("fail-over", parseShare) || limitsCalls;
  const bool inMarkdown = parameters.has("markdown");
  if (inMarkdown && parameters.has("json")) {
    throw UsageError("--markdown and --json are two formats: give one");
  }
  const auto json = askDiff(parameters, sideTexts(parameters));
  show<DiffAnswer>(json, parameters, [&](const auto& answer) {
    inMarkdown ? print(toMarkdown(answer)) : renderDiff(answer, parameters);
  });
  const auto answer = fromJson<DiffAnswer>(json);
  if (!limit || answer.gate == "passed") {
    return 0;
  }
  if (answer.gate.empty()) {
    warn("the daemon is of an earlier release, whose gate does not judge the total: upgrade it");
  } else {
    warn((answer.failed ? "" : "undecided: ") + answer.gateReason);
  }
  return answer.failed ? kOverTheLimit : kUndecided;
}

}  // namespace

Command diffCommand() {
  return {
      "diff",
      "Show what changed between two files or selectors, or around a time",
      Options{
          {"base", "FILE|SELECTOR?", "A file, or a selector such as 13:00..14:00,version=1.4"},
          {"new", "FILE|SELECTOR?", "The same for the other side"},
          {"--at", "TIME", "Compare the time before this with the time after"},
          {"--window", "DURATION", "How much time on each side of --at (default: 1h)"},
          {"--by", "function|route", "What to group by (default: function)"},
          {"--per", "request|total|share",
           "Compare time per request, total time or shares (default: request, if both sides have "
           "requests)"},
          {"--fail-over", "PERCENT",
           "Exit with 3 if the new side is slower by more than this share, or if more requests "
           "fail"},
          {"--fail-over-calls", "COUNT",
           "Exit with 3 if a route's SQL, HTTP or cache calls per request rise by more than this"},
          {"--max-drift", "PERCENT", "Blame at most this much of a slowdown on a slower machine"},
          {"--noise", "", "Also show the changes that may be noise"},
          {"--markdown", "", "Print a summary for a pull request"},
          limitOption()} +
          measuredOptions(),
      {"hotframe diff main.hotframe branch.hotframe --fail-over 5%",
       "hotframe diff --at 14:00 --by route", "hotframe diff host=web1 host=web2 --since 15m",
       "hotframe diff 13:00..14:00,version=1.4 14:00..,version=1.5"},
      runDiff};
}

}  // namespace hotframe
