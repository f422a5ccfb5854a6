// hotframe top: where the time went.
#include <fmt/core.h>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/query_commands.h"

namespace hotframe {
namespace {

void renderTop(const TopAnswer& answer) {
  if (!answer.rows.empty()) {
    printLine(topHeadline(answer));
    printLine("");
    topTable(answer).print();
    printMore(answer.rowCount, answer.rows.size(), "row");
  }
}

TextTable packagesTable(const TopAnswer& answer) {
  TextTable table({">CAUSES%", ">CAUSES", "", ">SELF", ">LIBRARIES", ">SQL", ">HTTP", ">CACHE",
                   ">TOTAL%", "KIND", "PACKAGE"});
  const auto amount = [&](double value) {
    return value > 0 ? formatAmount(value, answer.unit) : "";
  };
  for (const auto& row : answer.rows) {
    const auto [libraries, sql, http, cache] = row.caused.value_or(CausedSeconds{});
    const double all = row.selfSeconds + libraries + sql + http + cache;
    table.add({percent(all, answer.totalSeconds), amount(all), bar(all, answer.totalSeconds),
               amount(row.selfSeconds), amount(libraries), amount(sql), amount(http), amount(cache),
               percent(row.totalSeconds, answer.totalSeconds), row.kind.value_or(""), row.name});
  }
  return table;
}

int runTop(const Parameters& parameters) {
  if (parameters.has("live")) {
    return runLiveTop(parameters);
  }
  if (parameters.has("source-root")) {
    throw UsageError("--source-root is for the functions that --live opens: give that too");
  }
  return show<TopAnswer>(ask("top", top, parameters), parameters, renderTop);
}

}  // namespace

std::string mostlyIn(const std::vector<Callee>& parts, double whole) {
  constexpr std::size_t kNamed = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(kNamed, parts.size()); ++i) {
    if (const double share = parts[i].selfSeconds / whole; share >= 0.05) {
      text += fmt::format("{}{:.0f}% in {}", i == 0 ? "" : ", ", 100 * share, parts[i].name);
    }
  }
  return text;
}

std::string topHeadline(const TopAnswer& answer) {
  const auto lost = answer.lostSeconds > 0
                        ? "; " + formatAmount(answer.lostSeconds, answer.unit) + " more was lost"
                        : "";
  if (answer.unit != "seconds") {
    return formatAmount(answer.totalSeconds, answer.unit) +
           (answer.unit == "bytes" ? "" : " " + answer.unit) + " in all" + lost;
  }
  // Another tool's file may have nothing but the times.
  if (answer.samples == 0) {
    return formatSeconds(answer.totalSeconds) + " in all" + lost;
  }
  return fmt::format("{} in {}{}: {}{}", formatSeconds(answer.totalSeconds),
                     counted(answer.samples, "sample"),
                     answer.requests > 0 ? " of " + counted(answer.requests, "request") : "",
                     stateShares(answer.states), lost);
}

TextTable topTable(const TopAnswer& answer) {
  if (answer.by == "package") {
    return packagesTable(answer);
  }
  const double whole = answer.totalSeconds;
  const bool byLabel = answer.by.starts_with("label:");
  const bool byAttribute =
      byLabel || answer.by == "host" || answer.by == "route" || answer.by == "service";
  // Where a sample is in one row only, a total would repeat the self time.
  const bool hasTotals = !byAttribute && answer.by != "engine" && answer.by != "opcode";
  const bool perRequest =
      !byAttribute && !answer.rows.empty() && answer.rows.front().selfMsPerRequest;
  std::string name = answer.by == "line" ? "function" : byLabel ? "label" : answer.by;
  std::transform(name.begin(), name.end(), name.begin(), ::toupper);
  TextTable table({">SELF%", perRequest ? ">SELF/REQ" : ">SELF", ">BLOCKS", "", ">TOTAL%",
                   perRequest ? ">TOTAL/REQ" : ">TOTAL", ">PER REQUEST", name, "LOCATION",
                   "MOSTLY"});
  const auto inMs = [&](std::optional<double> ms) {
    return !ms                        ? ""
           : answer.unit == "seconds" ? fmt::format("{:.2f}ms", *ms)
                                      : formatAmount(*ms, answer.unit);
  };
  const auto amount = [&](double seconds, std::optional<double> ms) {
    return perRequest ? inMs(ms) : formatAmount(seconds, answer.unit);
  };
  for (const auto& row : answer.rows) {
    const auto inside = mostlyIn(row.inside, row.selfSeconds);
    table.add({percent(row.selfSeconds, whole), amount(row.selfSeconds, row.selfMsPerRequest),
               row.selfBlocks && !perRequest ? formatAmount(*row.selfBlocks, "") : "",
               bar(row.selfSeconds, whole), hasTotals ? percent(row.totalSeconds, whole) : "",
               hasTotals ? amount(row.totalSeconds, row.totalMsPerRequest) : "",
               byAttribute ? inMs(row.selfMsPerRequest) : "", row.name,
               answer.by == "file" ? "" : location(row.file, row.line),
               inside.empty() && row.opcode != row.name ? row.opcode : inside});
  }
  return table;
}

Command topCommand() {
  return {"top",
          "Show where the time went",
          Options{{"--by",
                   "function|line|opcode|file|class|package|engine|host|route|service|label:KEY",
                   "What to group by (default: function)"},
                  {"--sort", "self|total", "The column to sort by (default: self)"},
                  limitOption(),
                  {"--live", "", "Show the last minute, and refresh it every second"},
                  sourceRootOption()} +
              measuredOptions(),
          {"hotframe top -i profile.hotframe --by line", "hotframe top --since 15m --route /cart",
           "hotframe top --time blocked --focus PDO --sort total",
           "hotframe top --focus PDO --by route", "hotframe top --by package", "hotframe top --own",
           "hotframe top --live --service shop"},
          runTop};
}

}  // namespace hotframe
