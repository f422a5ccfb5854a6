// Sums beyond 64 bits: 10,000 hosts of 64 busy workers for 14 days have 7.7e20 nanoseconds.
#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>
#include <numeric>

#include "daemon/formats/gzip.h"
#include "daemon/formats/readers.h"
#include "daemon/query/diff/diff.h"
#include "daemon/query/exports/export.h"
#include "daemon/query/queries.h"
#include "daemon/query/views/views.h"
#include "daemon/store/profile_source.h"
#include "tests/unit/agent/scratch_folder.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

constexpr Second kFleetStart{480'000h};
constexpr double kFleetSeconds = 640'000.0 * 336 * 3600;

// "main" calls "query", which has a quarter of the first week and three quarters of the second.
ProfileSource twoWeeksOfAFleet() {
  Profile profile;
  auto& [names, records] = profile;
  const auto context = names.contexts.add({"shop", "/cart"});
  const auto main = names.stacks.add({{}, names.functions.add({"main", "a.php"}), 1});
  const auto query = names.stacks.add({main, names.functions.add({"query", "a.php"}), 2});
  for (int hour = 0; hour < 336; ++hour) {
    const auto time = kFleetStart + 1h * hour;
    for (const auto& [stack, quarters] :
         {std::pair(main, hour < 168 ? 3 : 1), {query, hour < 168 ? 1 : 3}}) {
      records.samples.push_back({time,
                                 context,
                                 stack,
                                 {},
                                 ThreadState::kCpu,
                                 160'000h * quarters,
                                 160'000ULL * 360'000 * quarters});
    }
    records.requestTotals.push_back(
        {time, context, {.count = 640'000ULL * 3600, .wall = 640'000h, .cpu = 640'000h}});
  }
  // Nothing but a nanosecond then divides every sum.
  addTo(records.samples[0].weight, 1ns);
  return ProfileSource(std::move(profile));
}

TEST(LargeFleet, HasTheRightTotals) {
  const auto source = twoWeeksOfAFleet();
  const auto functions = top(source, {});
  EXPECT_DOUBLE_EQ(functions.totalSeconds, kFleetSeconds);
  EXPECT_DOUBLE_EQ(functions.rows.at(1).selfSeconds, kFleetSeconds / 2);
  EXPECT_DOUBLE_EQ(top(source, {{"by", "route"}}).rows.at(0).selfSeconds, kFleetSeconds);
  EXPECT_DOUBLE_EQ(tree(source, {}).rows.at(1).function.totalSeconds, kFleetSeconds / 2);
  EXPECT_DOUBLE_EQ(routes(source, {}).rows.at(0).wallSeconds, kFleetSeconds);
  const auto graph = flame(source, {});
  EXPECT_DOUBLE_EQ(
      std::accumulate(graph.calls.self.begin(), graph.calls.self.end(), 0.0) * graph.quantum,
      kFleetSeconds);
}

TEST(LargeFleet, IsComparedByTheWeek) {
  const auto week = [](int number) {
    const auto since = (kFleetStart + 168h * number).time_since_epoch();
    return fmt::format("{}..{}", since.count(), (since + 168h).count());
  };
  const auto answer =
      diff(twoWeeksOfAFleet(), {{"base", week(0)}, {"new", week(1)}, {"per", "total"}});
  const auto row = std::ranges::find(answer.rows, "query", &DiffRow::name);
  ASSERT_NE(row, answer.rows.end());
  EXPECT_NEAR(row->baseSeconds, kFleetSeconds / 8, 1);
  EXPECT_NEAR(row->newSeconds, kFleetSeconds / 8 * 3, 1);
}

TEST(LargeFleet, IsExportedWhole) {
  const auto source = twoWeeksOfAFleet();
  const auto exported = [&](const char* format) {
    return download(source, {{"format", format}}).bytes;
  };
  EXPECT_EQ(exported("folded"), "main 387072000000000000\nmain;query 387072000000000000\n");
  EXPECT_NE(exported("callgrind").find("events: wall_us\nsummary: 774144000000000000\n"),
            std::string::npos);
  EXPECT_NE(exported("speedscope")
                .find(R"("unit":"microseconds","startValue":0,"endValue":774144000000000000,)"),
            std::string::npos);
  const agent::ScratchFolder folder;
  const auto path = std::filesystem::path(folder.path()) / "profile.pb.gz";
  std::ofstream(path) << exported("pprof");
  const auto pprof = readUnzipped(FileDescriptor(::open(path.c_str(), O_RDONLY)), kMaxInputBytes);
  EXPECT_DOUBLE_EQ(toSeconds(readPprof(pprof, {}).profile.sampled()), kFleetSeconds);
}

}  // namespace
}  // namespace hotframe
