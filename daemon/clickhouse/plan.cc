#include "daemon/clickhouse/plan.h"

#include <fmt/format.h>

#include <set>

namespace hotframe::clickhouse {
namespace {

void addReadings(Plan& plan, const std::vector<Commit>& cover, Second since, Second until,
                 bool rounded) {
  for (const auto level : kLevels) {
    const auto grain = rounded ? level : Level::kSeconds;
    Reading reading{since, until};
    for (const auto& commit : cover) {
      if (commit.level == level && !commit.period.empty() &&
          roundedDown(commit.period.first, grain) < until &&
          roundedDown(commit.period.last, grain) >= since) {
        reading.commits.push_back(commit);
      }
    }
    if (!reading.commits.empty()) {
      plan.push_back(std::move(reading));
    }
  }
}

// The whole steps of this level, and finer ones for the two ends.
void addSteps(Plan& plan, const std::vector<Commit>& commits, Second since, Second until,
              Level level) {
  if (since >= until) {
    return;
  }
  const auto first = roundedDown(since + stepOf(level) - std::chrono::seconds(1), level);
  const auto end = roundedDown(until, level);
  const auto finer = static_cast<Level>(indexOf(level) - 1);
  if (first >= end) {
    return addSteps(plan, commits, since, until, finer);
  }
  addReadings(plan, coverOf(commits, level), first, end, true);
  addSteps(plan, commits, since, first, finer);
  addSteps(plan, commits, end, until, finer);
}

Second withinTime(Second time) { return std::clamp(time, Second{}, kEndOfTime); }

}  // namespace

std::vector<Commit> coverOf(const std::vector<Commit>& commits, Level wanted) {
  // How far each level of each epoch reaches. A level is dropped whole, and after the finer ones.
  std::map<Epoch, std::array<std::uint64_t, kLevels.size()>> reaches;
  for (const auto& commit : commits) {
    auto& reach = reaches[commit.epoch].at(indexOf(commit.level));
    reach = std::max(reach, commit.through);
  }
  std::vector<Commit> cover;
  for (const auto& commit : commits) {
    const auto& reach = reaches[commit.epoch];
    const bool replaced = std::any_of(kLevels.begin(), kLevels.end(), [&](Level other) {
      const bool better =
          commit.level > wanted ? other < commit.level : other > commit.level && other <= wanted;
      return better && reach.at(indexOf(other)) >= commit.through;
    });
    if (!replaced) {
      cover.push_back(commit);
    }
  }
  return cover;
}

Plan planSums(const std::vector<Commit>& commits, Second since, Second until,
              std::chrono::seconds step) {
  auto coarsest = Level::kSeconds;
  for (const auto level : kLevels) {
    coarsest = (step % stepOf(level)).count() == 0 ? level : coarsest;
  }
  Plan plan;
  addSteps(plan, commits, withinTime(since), withinTime(until), coarsest);
  return plan;
}

Plan planRequests(const std::vector<Commit>& commits, Second since, Second until, bool recentToo) {
  auto cover = coverOf(commits, Level::kHours);
  if (recentToo) {
    const auto isSeconds = [](const Commit& commit) { return commit.level == Level::kSeconds; };
    std::erase_if(cover, isSeconds);
    std::ranges::copy_if(commits, std::back_inserter(cover), isSeconds);
  }
  Plan plan;
  addReadings(plan, cover, withinTime(since), withinTime(until), false);
  return plan;
}

// The level and the epochs choose the partitions, and the ids the rows within them.
std::string commitsOf(const Reading& reading) {
  const auto& commits = reading.commits;
  std::vector<std::uint64_t> ids;
  ids.reserve(commits.size());
  for (const auto& commit : commits) {
    ids.push_back(commit.id);
  }
  return fmt::format("level = {} AND epoch >= {} AND epoch <= {} AND commit_id IN ({})",
                     indexOf(commits.front().level), commits.front().epoch, commits.back().epoch,
                     fmt::join(ids, ","));
}

std::string rowsOf(const Plan& plan) {
  std::vector<std::string> conditions;
  conditions.reserve(plan.size());
  for (const auto& reading : plan) {
    conditions.push_back(fmt::format("{} AND toUInt32(time) >= {} AND toUInt32(time) < {}",
                                     commitsOf(reading), reading.since.time_since_epoch().count(),
                                     reading.until.time_since_epoch().count()));
  }
  return fmt::format("({})", fmt::join(conditions, " OR "));
}

std::string namesOf(const Plan& plan) {
  std::set<Epoch> days;
  for (const auto& reading : plan) {
    for (const auto& commit : reading.commits) {
      days.insert(commit.epoch / kEpochsInDay);
    }
  }
  return fmt::format("day IN ({})", fmt::join(days, ","));
}

}  // namespace hotframe::clickhouse
