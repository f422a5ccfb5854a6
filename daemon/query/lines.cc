// One function's time, line by line.
#include <fmt/core.h>

#include <set>

#include "daemon/query/chosen_function.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/query/stack_tree.h"
#include "daemon/query/weights.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

struct LineWeights {
  std::uint32_t row = 0;
  Amount self{};
  WeightsByName opcodes;
  WeightsByName inside;
  std::map<std::pair<std::string_view, std::string_view>, std::uint32_t> rowsOfCalls;
};

// The lines of two releases do not mix, even where the function begins on the same one.
struct FunctionVersion {
  std::string_view release;
  std::uint32_t firstLine = 0;

  // A higher number is a later release, which decides between two that ran at the same time.
  auto order() const { return std::tuple(release.size(), release, firstLine); }
  bool operator<(const FunctionVersion& other) const { return order() < other.order(); }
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

// When each version of the chosen function ran.
std::map<FunctionVersion, Period> versionsIn(const Profile& profile,
                                             const std::vector<bool>& isChosen) {
  const auto& dictionary = profile.dictionary;
  std::vector<FunctionId> functionIn(dictionary.stacks.size());
  for (std::uint32_t i = 1; i < functionIn.size(); ++i) {
    const auto& frame = dictionary.stacks[StackId{i}];
    functionIn[i] =
        isChosen[indexOf(frame.function)] ? frame.function : functionIn[indexOf(frame.caller)];
  }
  std::map<FunctionVersion, Period> periods;
  for (const auto& sample : profile.records.samples) {
    if (const auto function = functionIn[indexOf(sample.stack)]; function != FunctionId{}) {
      periods[{dictionary.contexts[sample.context].release(),
               dictionary.functions[function].firstLine}]
          .include(sample.time);
    }
  }
  return periods;
}

// Leaves only the version that ran last, and makes the answer's totals those of that one.
void keepNewestVersion(Profile& profile, const Unit& unit, std::vector<bool>& isChosen,
                       LinesAnswer& answer) {
  const auto& dictionary = profile.dictionary;
  const auto versions = versionsIn(profile, isChosen);
  if (versions.empty()) {
    return;
  }
  const FunctionVersion newest =
      std::ranges::max_element(versions, {}, [](const auto& version) {
        return std::tuple(version.second.last, version.second.first, version.first.order());
      })->first;
  answer.release = newest.release.empty() ? answer.release : newest.release;
  if (versions.size() == 1) {
    return;
  }
  std::erase_if(profile.records.samples, [&](const Sample& sample) {
    return dictionary.contexts[sample.context].release() != newest.release;
  });
  answer.function.line = newest.firstLine;
  for (std::uint32_t i = 1; i < isChosen.size(); ++i) {
    isChosen[i] = isChosen[i] && dictionary.functions[FunctionId{i}].firstLine == newest.firstLine;
  }
  std::vector<std::uint32_t> rowOf(dictionary.stacks.size());
  for (std::uint32_t i = 1; i < rowOf.size(); ++i) {
    rowOf[i] = isChosen[indexOf(dictionary.stacks[StackId{i}].function)] ? 1 : 0;
  }
  answer.selfSeconds = 0;
  for (const auto& sample : profile.records.samples) {
    answer.selfSeconds += rowOf[indexOf(sample.stack)] * unit.amount(sample.weight);
  }
  const double total = unit.amount(totalsByRow(dictionary, rowOf, inclusiveWeights(profile), 2)[1]);
  answer.otherVersionsSeconds = std::max(0.0, answer.function.totalSeconds - total);
  answer.function.totalSeconds = total;
  answer.note = joinNotes(
      fmt::format("this is the newest version of the function{}; {} in others, whose lines may "
                  "differ, is left out: choose one with --until or --label release=NAME",
                  newest.release.empty() ? "" : ", in release " + quote(newest.release),
                  formatAmount(answer.otherVersionsSeconds, unit.name)),
      answer.note);
}

std::vector<LineRow> rowsOfLines(const Profile& profile, const Unit& unit,
                                 const std::vector<bool>& isChosen) {
  const auto& dictionary = profile.dictionary;
  const auto builtIn = builtInLeaves(dictionary);
  std::map<std::uint32_t, LineWeights> lines;
  // By stack: the line that its leaf is or is inside of, and the rows that it counts in.
  std::vector<LineWeights*> lineOf(builtIn.size());
  std::vector<std::uint32_t> lineRowOf(builtIn.size());
  std::vector<std::uint32_t> callRowOf(builtIn.size());
  std::uint32_t rowCount = 1;
  const auto inclusive = inclusiveWeights(profile);
  for (std::uint32_t i = 1; i < lineOf.size(); ++i) {
    if (inclusive[i] == Amount{}) {
      continue;  // of a release that is left out
    }
    const auto& frame = dictionary.stacks[StackId{i}];
    const auto& function = dictionary.functions[frame.function];
    auto* const above = lineOf[indexOf(frame.caller)];
    const bool isInside =
        builtIn[i] || (function.file.empty() && function.kind != FunctionKind::kUser);
    if (above != nullptr && !isInside) {
      callRowOf[i] =
          above->rowsOfCalls.try_emplace({function.name, function.file}, rowCount).first->second;
      rowCount = std::max(rowCount, callRowOf[i] + 1);
    }
    if (isChosen[indexOf(frame.function)]) {
      lineOf[i] = &lines.try_emplace(frame.line, LineWeights{rowCount}).first->second;
      lineRowOf[i] = lineOf[i]->row;
      rowCount = std::max(rowCount, lineRowOf[i] + 1);
    } else if (isInside) {
      lineOf[i] = above;
    }
  }
  for (const auto& sample : profile.records.samples) {
    if (auto* const line = lineOf[indexOf(sample.stack)]) {
      addTo(line->self, sample.weight);
      if (lineRowOf[indexOf(sample.stack)] == 0) {
        addTo(line->inside[insideOf(dictionary, sample.stack).name], sample.weight);
      } else if (sample.opcode != OpcodeId{}) {
        addTo(line->opcodes[dictionary.opcodes[sample.opcode]], sample.weight);
      }
    }
  }

  const auto lineTotals = totalsByRow(dictionary, lineRowOf, inclusive, rowCount);
  const auto callTotals = totalsByRow(dictionary, callRowOf, inclusive, rowCount);
  std::vector<LineRow> rows;
  for (const auto& [number, line] : lines) {
    auto& row = rows.emplace_back(
        LineRow{number, unit.amount(line.self), unit.amount(lineTotals[line.row]),
                std::string(heaviest(line.opcodes)), largestFirst(line.inside, unit)});
    for (const auto& [callee, position] : line.rowsOfCalls) {
      row.calls.push_back({std::string(callee.first), std::string(callee.second), number,
                           unit.amount(callTotals[position])});
    }
    sortLargestFirst(row.calls);
  }
  return rows;
}

}  // namespace

LinesAnswer lines(const Source& source, const Parameters& parameters) {
  constexpr int kStretches = 16;
  LinesAnswer answer;
  const auto chosen = chooseFunction(source, parameters, answer);
  if (!chosen) {
    return answer;
  }
  const auto all =
      chosen->file.empty() ? std::set<std::string>() : releasesIn(source, chosen->selector);
  const bool releases = all.size() > 1;
  answer.release = all.size() == 1 ? *all.begin() : "";
  const bool mayHaveMoved = releases || chosen->versions > 1;
  const Grouping grouping{
      .stacks = true, .contexts = releases, .hosts = false, .histograms = false};
  auto [profile, partial] = mayHaveMoved
                                ? aggregateOverTime(source, chosen->selector, grouping, kStretches)
                                : source.aggregate(chosen->selector, grouping);
  answer.partial = answer.partial || partial;
  auto isChosen = chosen->in(profile.dictionary);
  if (mayHaveMoved) {
    keepNewestVersion(profile, source.unit(chosen->selector), isChosen, answer);
  }
  answer.rows = rowsOfLines(profile, source.unit(chosen->selector), isChosen);
  if (answer.rows.size() == 1 && answer.rows.front().line == 0) {
    answer.rows.clear();
    answer.note = fmt::format(
        "{} has no lines, being internal, native or from a profile without them: \"hotframe "
        "callers\" shows where it is called",
        quote(chosen->name));
  }
  return answer;
}

}  // namespace hotframe
