#include "daemon/native/perf_event.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstring>

#include "daemon/native/name_watch.h"
#include "daemon/native/process_tree.h"
#include "tests/unit/native/fixtures.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

std::string ringRecord(std::size_t words, char filling) {
  const perf_event_header header{99, 0, static_cast<std::uint16_t>(8 * words)};
  std::string bytes(header.size, filling);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

struct FilledRing {
  void write(std::string_view record) {
    for (const char byte : record) {
      bytes[page.data_head++ % bytes.size()] = byte;
    }
  }
  std::vector<std::string> drain(bool whole = true) {
    std::vector<std::string> records;
    EXPECT_EQ(ring.drain([&](std::string_view record) { records.emplace_back(record); }), whole);
    EXPECT_EQ(page.data_tail, page.data_head);
    return records;
  }

  perf_event_mmap_page page{};
  std::string bytes = std::string(256, '\0');
  DataRing ring{page, bytes};
};

TEST(DataRing, GivesEveryRecordWholeAcrossTheWrap) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& sizes, std::uint8_t start) {
    FilledRing filled;
    filled.page.data_head = filled.page.data_tail = std::uint64_t{0} - start * std::uint64_t{8};
    std::vector<std::string> written;
    for (const std::uint8_t size : sizes) {
      const std::string record = ringRecord(1 + size % 32, static_cast<char>(size));
      if (filled.page.data_head - filled.page.data_tail + record.size() > filled.bytes.size()) {
        RC_ASSERT(filled.drain() == std::exchange(written, {}));
      }
      filled.write(written.emplace_back(record));
    }
    RC_ASSERT(filled.drain() == written);
  }));
}

TEST(DataRing, GoesOnAfterAnImpossibleRecord) {
  FilledRing filled;
  filled.write(ringRecord(2, 'a') + std::string(16, '\0'));
  EXPECT_EQ(filled.drain(false), std::vector{ringRecord(2, 'a')});
  filled.write(ringRecord(3, 'b'));
  EXPECT_EQ(filled.drain(), std::vector{ringRecord(3, 'b')});
}

TEST(AuxRing, GivesTheNewestBytesOldestFirstHoweverTheHeadCounts) {
  EXPECT_TRUE(rc::check([](std::uint8_t length, bool headStartsAgain) {
    std::string ring(64, '\0');
    std::string written;
    for (std::size_t i = 0; i < length; ++i) {
      written += ring[i % ring.size()] = static_cast<char>(i + 1);
    }
    perf_event_mmap_page page{};
    page.aux_head = headStartsAgain ? length % ring.size() : length;
    const AuxSnapshot snapshot = readAuxRing(page, ring);
    RC_ASSERT(snapshot.bytes == written.substr(length - std::min<std::size_t>(length, 64)));
    RC_ASSERT(snapshot.wrapped == (length >= 64));
  }));
}

TEST(PerfEvent, SamplesOnlyWhileEnabledAndChecksSizes) {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
  attributes.sample_period = 200'000;
  attributes.sample_type = kSampleType;
  attributes.disabled = attributes.exclude_kernel = 1;
  std::optional<PerfEvent> event;
  try {
    event.emplace(attributes, 0, PerfEvent::kAnyCpu);
  } catch (const PerfError& error) {
    GTEST_SKIP() << error.what();
  }
  EXPECT_THROW(event->mapData(std::size_t{3} * ::getpagesize()), std::invalid_argument);
  EXPECT_THROW(event->mapData(512), std::invalid_argument);
  event->mapData(::getpagesize());
  EXPECT_THROW(event->mapData(::getpagesize()), std::invalid_argument);
  EXPECT_THROW(event->mapAux(::getpagesize()), PerfError);  // a clock has no AUX data

  std::size_t samples = 0;
  const auto spin = [&](int rounds) {
    for (int i = 0; i < rounds; ++i) {
      EXPECT_TRUE(event->data().drain([&](std::string_view bytes) {
        const auto record = parseRecord(bytes);
        samples += record && record->pid == static_cast<std::uint32_t>(::getpid()) ? 1 : 0;
      }));
    }
    return samples;
  };
  EXPECT_EQ(spin(50'000), 0U);
  event->enable();
  while (spin(1000) < 500) {  // many laps of the ring
  }
  event->disable();
  const std::size_t taken = spin(1);
  EXPECT_EQ(spin(50'000), taken);
}

TEST(PerfError, NamesTheCauseAndTheFix) {
  perf_event_attr own{};
  own.exclude_kernel = 1;
  const auto says = [](const PerfError& error, const char* words) {
    EXPECT_NE(std::strstr(error.what(), words), nullptr) << error.what();
  };
  says(explainOpenFailure(EACCES, own, 0, {3, true}), "sysctl kernel.perf_event_paranoid=2");
  says(explainOpenFailure(EACCES, own, 7, {2}), "another user's");
  says(explainOpenFailure(EPERM, own, 0, {2, true}), "seccomp filter");
  says(explainOpenFailure(ENOSYS, own, 0, {}), "CONFIG_PERF_EVENTS");
  says(explainOpenFailure(ENOENT, own, 0, {2}), "no PMU");
  says(explainMapFailure(EPERM, 4096), "ulimit -l");
}

TEST(PerfRecord, ReadsWhatAnotherKernelWrote) {
  const std::string file = corpusTrace("primary.sideband.pevent");
  if (file.empty()) {
    GTEST_SKIP() << "there is no corpus";
  }
  std::vector<PerfRecord> records;
  perf_event_header header{};
  for (std::size_t at = 0; at < file.size(); at += header.size) {
    std::memcpy(&header, &file[at], sizeof header);
    if (auto record = parseRecord(std::string_view(file).substr(at, header.size))) {
      EXPECT_EQ(std::pair(record->pid, record->cpu), std::pair(223991U, 9U));
      records.push_back(*record);
    }
  }
  ASSERT_EQ(records.size(), 4U);
  EXPECT_EQ(std::get<PerfRecord::Named>(records[0].what).name, "hello");
  EXPECT_TRUE(std::get<PerfRecord::Named>(records[0].what).byExec);
  const auto& program = std::get<Mapping>(records[1].what);
  EXPECT_EQ(std::tuple(program.start, program.end, program.fileOffset, program.path),
            std::tuple(0x401000UL, 0x402000UL, 0x1000UL, "/hello"));
  EXPECT_TRUE(std::holds_alternative<PerfRecord::Exited>(records[3].what));
  EXPECT_EQ(records[3].time.time_since_epoch().count(), 1385530564124561);
}

TEST(ProcessTree, CountsEachTickOnceAndLostTimeAsLost) {
  constexpr std::uint32_t kPid = 5'000'000;  // above any real one
  ProcessTree tree({1ms, true, [](const std::string& name, const std::string&) { return name; }});
  const auto happen = [&](Duration time, std::uint64_t event, auto what) {
    tree.apply({CodeTime(1h + time), kPid, kPid, 0, event, std::move(what)});
  };
  happen(0ms, 1, PerfRecord::Named{"app", true});
  happen(100us, 1, PerfRecord::Sampled{});
  happen(101us, 2, PerfRecord::Sampled{});  // a second event on the same thread
  happen(50ms, 1, PerfRecord::Sampled{});
  happen(51ms, 1, PerfRecord::Lost{7});
  happen(60ms, 1, PerfRecord::Throttled{true, 9});
  happen(63ms, 1, PerfRecord::Throttled{false, 9});
  happen(70ms, 1, PerfRecord::Exited{});

  std::vector<Duration> weights;
  tree.programs().front().held.takeRecent(kForever, [&](const Tick& tick, const Chain&) {
    weights.push_back(tick.weight);
    return true;
  });
  EXPECT_EQ(weights, (std::vector<Duration>{100us, 1ms}));
  const auto gaps = tree.takeGaps();
  ASSERT_EQ(gaps.size(), 2U);
  EXPECT_TRUE(gaps[0].cause == LossCause::kPerfLost && gaps[0].weight == 7ms);
  EXPECT_TRUE(gaps[1].cause == LossCause::kPerfThrottled && gaps[1].weight == 3ms);
  EXPECT_EQ(gaps[1].service, "app");
  EXPECT_EQ(std::pair(tree.lostRecords(), tree.throttles()), std::pair(7UL, 1UL));
  EXPECT_FALSE(tree.follows(kPid));
}

TEST(ProcessTree, TakesAnyNumberOfLostRecords) {
  ProcessTree tree({10ms});
  tree.apply({.what = PerfRecord::Lost{UINT64_MAX}});
  tree.apply({.what = PerfRecord::Lost{1}});
  EXPECT_GT(tree.takeGaps().at(0).weight, Duration::max() - 10ms);
  EXPECT_EQ(tree.lostRecords(), UINT64_MAX);
}

TEST(PerfRecord, NeedsAPossibleTime) {
  const auto isTaken = [](std::int64_t time) {
    const std::array<std::int64_t, 6> sample{PERF_RECORD_SAMPLE, 0, 0, time};
    return parseRecord({reinterpret_cast<const char*>(sample.data()), sizeof sample}).has_value();
  };
  EXPECT_TRUE(isTaken(1));
  EXPECT_FALSE(isTaken(-1) || isTaken(INT64_MAX));
}

TEST(NameWatch, MatchesVersionsAndCutNamesButNoOthers) {
  const std::vector<std::string> names{"php-fpm", "app", "a-rather-long-name"};
  EXPECT_EQ(matchName(names, "php-fpm8.2", ""), "php-fpm");
  EXPECT_EQ(matchName(names, "MainThread", "app"), "app");
  EXPECT_EQ(matchName(names, "a-rather-long-n", "python3"), "a-rather-long-name");
  EXPECT_EQ(matchName(names, "a-rather-long-n", "a-rather-long-nose"), "");
  EXPECT_EQ(matchName(names, "app2", "apple"), "");
}

}  // namespace
}  // namespace hotframe
