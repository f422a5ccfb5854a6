// How a question is estimated from commits that have only rows.
//
// Looking up a row's stack is most of the work, and one commit can have tens of millions. So beside
// choosing among the commits, it draws rows from each: a row is taken with a chance in proportion
// to its weight, and then stands for one draw's weight. Heavier rows are taken as they are.
#include <fmt/format.h>

#include "daemon/clickhouse/shard_query.h"
#include "daemon/clickhouse/sql.h"

namespace hotframe::clickhouse {
namespace {

constexpr double kRowDraws = 100'000;
// Rows and stacks are counted in one of that many ranges of the ids.
constexpr std::uint64_t kCountedPart = 16;

constexpr Work kWorkOfARow{1e-8};
constexpr Work kWorkOfADrawnRow{6e-8};  // hashed, whether it is taken or not
constexpr Work kWorkOfAStack{2e-5};
constexpr Work kWorkOfAFilteredStack{4e-6};  // Most stay on the server.

Period periodIn(const Reading& reading, const Commit& commit) {
  return {std::max(roundedDown(commit.period.first, commit.level), reading.since),
          std::min(roundedDown(commit.period.last, commit.level),
                   reading.until - std::chrono::seconds(1))};
}

// If they are all that was drawn, they come to just what their piece stands for.
void scaleDrawn(std::span<Sample> samples, const Piece& piece, bool areAll) {
  Amount drawn;
  for (const auto& sample : samples) {
    addTo(drawn, sample.weight);
  }
  const double factor =
      piece.factor * (areAll && drawn > Amount{} ? piece.weight.real() / drawn.real() : 1);
  for (auto& sample : samples) {
    sample.weight = scaled(sample.weight, factor);
    sample.ticks = scaled(Amount(static_cast<std::int64_t>(sample.ticks)), factor).count();
  }
}

}  // namespace

bool ShardQuery::readSomeRows(const Plan& plan, Grouping grouping, Scan& scan) {
  if (!scan.mayReadSubset()) {
    return false;
  }
  const auto& selector = scan.selector();
  const Filter all(selector, plan);
  const auto rowsIn = [&](const Plan& part) {
    return SampleRows(Filter(selector, part), grouping, all.choosesTime());
  };
  const auto countedIn = [&](const Plan& part) {
    return rowsIn(part).from + " AND stack_id < " + idAt(1, kCountedPart);
  };
  double stacks = 0;
  double rows = 0;
  if (auto counts = select("SELECT toUInt64(uniq(stack_id)), count() " + countedIn(plan));
      counts.more()) {
    stacks = static_cast<double>(kCountedPart * counts.get<std::uint64_t>());
    rows = static_cast<double>(kCountedPart * counts.get<std::uint64_t>());
  }
  if (rows * kWorkOfARow + stacks * (all.choosesStacks() ? kWorkOfAFilteredStack : kWorkOfAStack) <=
      limits_.exactWork) {
    return false;
  }
  if (scan.needs().ifTooMuch == IfTooMuch::kReadNone) {
    scan.markSubset({0});
    return true;
  }

  // A commit may be in two readings, with other times.
  std::vector<Plan> commits;
  std::vector<Piece> pieces;
  for (const auto& reading : plan) {
    std::map<std::uint64_t, std::uint64_t> rowsOfCommit;
    for (auto counts = select(
             fmt::format("SELECT commit_id, count() {} GROUP BY commit_id", countedIn({reading})));
         counts.more();) {
      const auto id = counts.get<std::uint64_t>();
      counts.read(rowsOfCommit[id]);
    }
    for (const auto& commit : reading.commits) {
      commits.push_back({{reading.since, reading.until, {commit}}});
      const auto own = static_cast<double>(1 + kCountedPart * rowsOfCommit[commit.id]);
      pieces.push_back({periodIn(reading, commit), std::nullopt, own * kWorkOfADrawnRow});
    }
  }
  std::vector<std::uint64_t> ticks(pieces.size());
  std::vector<bool> isWeighed(pieces.size());
  const auto weigh = [&](Scan& /*unused*/) {
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      if (pieces[i].factor == 0 || isWeighed[i]) {
        continue;
      }
      isWeighed[i] = true;
      const auto table = rowsIn(commits[i]);
      if (auto sums = select(fmt::format("SELECT {}, {} {}", amountOf(table.weight),
                                         sumOf(table.ticks), table.from));
          sums.more()) {
        sums.read(pieces[i].weight, ticks[i]);
      }
    }
  };
  chooseSubset(pieces, limits_.exactWork / 4, pieceReader(plan, weigh), scan);
  weigh(scan);

  double allWeight = 0;
  double allTicks = 1;
  std::map<Epoch, std::vector<std::size_t>> byDay;  // Each has its own names.
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (pieces[i].factor > 0) {
      allWeight += pieces[i].factor * pieces[i].weight.real();
      allTicks += pieces[i].factor * static_cast<double>(ticks[i]);
      byDay[commits[i].front().commits.front().epoch / kEpochsInDay].push_back(i);
    }
  }
  scan.markSubset({std::min(kRowDraws / allTicks, 0.99)});
  for (const auto& [day, places] : byDay) {
    Records records;
    Plan ofDay;
    for (const auto i : places) {
      const auto& piece = pieces[i];
      auto table = rowsIn(commits[i]);
      const auto draw =
          std::max(scaled(Amount(1), allWeight / kRowDraws / piece.factor), Amount(1));
      table.from += fmt::format(
          " AND cityHash64(stack_id, context_id, opcode, toUInt8(state), toUInt32(time), "
          "commit_id{}) "
          "% {} < {}",
          table.hasHosts ? ", host" : "", draw.count(), table.weight);
      table.ticks =
          fmt::format("toUInt64(round(ticks * greatest(1., {} / {})))", draw.count(), table.weight);
      table.weight = fmt::format("greatest({}, toUInt64({}))", table.weight, draw.count());
      const auto first = records.samples.size();
      ofDay.push_back(commits[i].front());
      readSamples(table, Filter(selector, commits[i]), grouping, records);
      scaleDrawn(std::span(records.samples).subspan(first), piece, !all.choosesStacks());
    }
    const auto found = named(ofDay, Filter(selector, ofDay), std::move(records));
    partFor(found, scan).addStacks(found.profile.records.samples);
  }
  return true;
}

}  // namespace hotframe::clickhouse
