// How a roll-up that has no blocks gets the fleet's, from its rows.
#include <fmt/core.h>

#include <future>
#include <thread>

#include "daemon/clickhouse/blocks/block_writer.h"
#include "daemon/clickhouse/shard_query.h"
#include "daemon/clickhouse/upkeep.h"

namespace hotframe::clickhouse {
namespace {

// The newest of those that long ranges read, and then of the others.
std::optional<Commit> nextWithoutBlocks(Server& server) {
  const auto commits = readCommits(server);
  const auto listed = rollUpsWithBlocks(server);
  for (const auto& among : {coverOf(commits, Level::kHours), commits}) {
    const auto found = std::find_if(among.rbegin(), among.rend(), [&](const Commit& commit) {
      return commit.level != Level::kSeconds && !commit.period.empty() &&
             !listed.contains(commit.id);
    });
    if (found != among.rend()) {
      return *found;
    }
  }
  return std::nullopt;
}

void makeBlocks(Server& server, const Commit& commit, const std::atomic<bool>& hasLock) {
  BlockWriter writer(server, commit);
  Coverage coverage{.hasHosts = false};
  ShardQuery(server, {})
      .readSlices({{Second{}, kEndOfTime, {commit}}}, {.measure = std::nullopt},
                  {.contexts = true, .step = stepOf(commit.level), .hosts = false},
                  [&](const Selection& slice) {
                    if (!hasLock) {
                      throw std::runtime_error("another daemon is making the same blocks");
                    }
                    writer.addToFleet(slice.profile.dictionary, slice.profile.records.samples);
                    coverage.isPartial |= slice.partial;
                  });
  writer.finish(coverage);
}

}  // namespace

// The lock only saves work. Its holder lets go between two statements, so a newcomer asks twice.
bool makeMissingBlocks(Server& server) {
  const auto hold = [&](double seconds, Timeout wait) {
    return server.executeLocked("blocks", fmt::format("SELECT sleep({})", seconds), wait, kBrief);
  };
  const auto commit = nextWithoutBlocks(server);
  if (!commit || !hold(0, {})) {
    return false;
  }
  std::this_thread::sleep_for(Timeout(100));
  std::atomic<bool> hasLock = hold(0, {});
  if (!hasLock) {
    return false;
  }
  auto made = std::async(std::launch::async, [&] { makeBlocks(server, *commit, hasLock); });
  for (double seconds = 0.05; hasLock && made.wait_for(Timeout{}) != std::future_status::ready;
       seconds = std::min(1.5 * seconds, 1.0)) {
    hasLock = hold(seconds, Timeout(1500));
  }
  made.get();
  return true;
}

}  // namespace hotframe::clickhouse
