#include "daemon/query/code/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "daemon/profile/projections/code_sums.h"
#include "daemon/query/code/newest_version.h"
#include "daemon/query/code/weights.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"

namespace hotframe {
namespace {

struct LineWeights {
  Amount self;
  Amount total;
  WeightsByName opcodes;
  WeightsByName inside;
  std::map<std::pair<std::string_view, std::string_view>, Amount> calls;
};

std::set<std::string> releasesIn(const Source& source, const Selector& selector) {
  const auto found = source.aggregate(selector.withAllSamples(),
                                      {.contexts = true, .hosts = false, .histograms = false});
  std::set<std::string> releases;
  for (const auto& sample : found.profile.records.samples) {
    releases.emplace(found.profile.dictionary.contexts[sample.context].release());
  }
  return releases;
}

// The newest, if there are several. The selector is then narrowed to its release.
std::optional<FunctionVersion> chooseVersion(const Source& source, ChosenFunction& chosen,
                                             LinesAnswer& answer) {
  const auto releases =
      chosen.function.file.empty() ? std::set<std::string>() : releasesIn(source, chosen.selector);
  answer.release = releases.size() == 1 ? *releases.begin() : "";
  auto version =
      releases.size() > 1 || chosen.versions > 1 ? newestVersion(source, chosen) : std::nullopt;
  if (version && releases.size() > 1) {
    chosen.selector.labels.emplace_back(kReleaseLabel, version->release);
  }
  return version;
}

// Makes the answer's totals those of the version that the selector and the first line choose.
void leaveOutOtherVersions(const Source& source, const ChosenFunction& chosen,
                           const FunctionVersion& version, LinesAnswer& answer) {
  const auto times = source.functionTimes(chosen.selector);
  CodeRow own;
  for (const auto& time : times.functions) {
    const auto& function = times.profile.dictionary.functions[time.function];
    if (identityOf(function) == identityOf(chosen.function) &&
        function.firstLine == version.firstLine) {
      addTo(own.self, time.self);
      addTo(own.total, time.total);
    }
  }
  answer.release = version.release;
  if (own.total >= chosen.total) {
    return;
  }
  answer.function.line = version.firstLine;
  answer.selfSeconds = chosen.unit.amount(own.self);
  answer.function.totalSeconds = chosen.unit.amount(own.total);
  answer.otherVersionsSeconds = chosen.unit.amount(chosen.total - own.total);
  answer.note = joinNotes(
      fmt::format(
          "this is the newest version of the function{}; {} in others, whose lines may "
          "differ, is left out: choose one with {}",
          version.release.empty() ? "" : ", in release " + quote(version.release),
          formatAmount(answer.otherVersionsSeconds, chosen.unit.name),
          forReader("--until or --label release=NAME", "the range or the label \"release\"")),
      answer.note);
}

std::vector<LineRow> rowsOfLines(const CodeSums& sums,
                                 const std::optional<FunctionVersion>& version, const Unit& unit) {
  const auto& names = sums.dictionary();
  std::map<std::uint32_t, LineWeights> lines;
  for (const auto& row : sums.rows()) {
    if (!sums.isOnly(row.function) || (row.self == Amount{} && row.total == Amount{}) ||
        (version && names.functions[row.function].firstLine != version->firstLine)) {
      continue;
    }
    auto& line = lines[row.line];
    const auto& callee = names.functions[row.callee];
    addTo(line.self, row.self);
    addPart(row, names, line.opcodes, line.inside);
    if (row.total > Amount{}) {
      addTo(row.callee == FunctionId{} ? line.total : line.calls[{callee.name, callee.file}],
            row.total);
    }
  }
  std::vector<LineRow> rows;
  for (const auto& [number, line] : lines) {
    auto& row = rows.emplace_back(LineRow{number, unit.amount(line.self), unit.amount(line.total),
                                          std::string(heaviest(line.opcodes)),
                                          largestFirst(line.inside, unit)});
    for (const auto& [callee, total] : line.calls) {
      row.calls.push_back(
          {std::string(callee.first), std::string(callee.second), number, unit.amount(total)});
    }
    sortLargestFirst(row.calls);
  }
  return rows;
}

}  // namespace

Selector selectorOfLines(const Source& source, const Parameters& parameters) {
  LinesAnswer answer;
  auto chosen = chooseFunction(source, parameters, answer);
  if (!chosen) {
    throw NotFoundError(answer.note);
  }
  const auto& function = chosen->function;
  Pattern::OneFunction one{function.name, function.file};
  if (const auto version = chooseVersion(source, *chosen, answer)) {
    one.firstLine = version->firstLine;
  } else if (function.hasNamesake) {
    one.firstLine = function.firstLine;
  }
  chosen->selector.focus.emplace_back(std::move(one));
  return std::move(chosen->selector);
}

LinesAnswer lines(const Source& source, const Parameters& parameters) {
  LinesAnswer answer;
  auto chosen = chooseFunction(source, parameters, answer);
  if (!chosen) {
    return answer;
  }
  const auto version = chooseVersion(source, *chosen, answer);
  if (version) {
    leaveOutOtherVersions(source, *chosen, *version, answer);
  }
  CodeSums sums(CodeSums::By::kCall, &chosen->function);
  const auto found = source.project(chosen->selector, sums);
  answer.partial = answer.partial || found.partial;
  answer.rows = rowsOfLines(sums, version, chosen->unit);
  if (answer.rows.empty() && !found.subset.isWhole()) {
    answer.note = quote(chosen->function.name) + " is in none of the samples that were read";
  } else if (std::ranges::all_of(answer.rows, [](const LineRow& row) { return row.line == 0; })) {
    answer.rows.clear();
    answer.note =
        fmt::format("{} has no lines{}", quote(chosen->function.name),
                    forReader(", being internal, native or from a profile without them: \"hotframe "
                              "callers\" shows where it is called",
                              " of its own in this profile"));
  }
  return answer;
}

}  // namespace hotframe
