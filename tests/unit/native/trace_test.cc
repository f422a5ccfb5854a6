#include <gtest/gtest.h>
#include <intel-pt.h>
#include <rapidcheck.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "daemon/native/trace_folder.h"
#include "daemon/text/errors.h"
#include "tests/unit/native/fixtures.h"

namespace hotframe {
namespace {

TEST(TscClock, ConvertsWithParametersThatAKernelRecorded) {
  const std::string file = corpusTrace("secondary.sideband.pevent");
  if (file.empty()) {
    GTEST_SKIP() << "there is no corpus";
  }
  std::array<std::uint64_t, 4> record{};  // a header, the shift, the multiplier and the zero
  std::memcpy(record.data(), file.data(), sizeof record);
  perf_event_mmap_page page{};
  page.time_shift = static_cast<std::uint16_t>(record[1]);
  page.time_mult = static_cast<std::uint32_t>(record[2]);
  page.time_zero = record[3];
  EXPECT_FALSE(TscClock::from(page));
  page.cap_user_time_zero = 1;
  const TscClock clock = TscClock::from(page).value();
  EXPECT_EQ(clock.toTime(13406382047626722), 1385530563941550U);
  EXPECT_LE(13406382047626722 - clock.toTsc(1385530563941550), 3U);
}

TEST(TscClock, GoesThereAndBackForAnyReading) {
  EXPECT_TRUE(rc::check([] {
    const auto any = [] { return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()); };
    const TscClock clock{any(), static_cast<std::uint32_t>(any() % (1U << 30)) + (1U << 28), 31};
    const std::uint64_t tsc = any();
    const std::uint64_t back = clock.toTsc(clock.toTime(tsc));
    RC_ASSERT(tsc - back < 8U);
    RC_ASSERT(clock.toTime(back) == clock.toTime(tsc));
  }));
}

TEST(TscClock, ExtendsAShortCounterPastItsWrap) {
  const TscClock clock{.cycles = 0x5fffffff0, .mask = 0xffffffff};
  EXPECT_EQ(clock.toTime(0x10), 0x600000010U);
}

TEST(TscClock, CalibratesToTheMonotonicClock) {
  const TscClock made = TscClock::between({1000, 5'000'000}, {3'001'000, 6'000'000}).value();
  EXPECT_NEAR(static_cast<double>(made.toTime(1'501'000)), 5'500'000, 1);
  EXPECT_FALSE(TscClock::between({5, 5}, {5, 6}));
  if (const auto clock = calibrateTsc()) {
    const TscClock::Reading later = readTsc().value();
    EXPECT_LT(std::abs(static_cast<std::int64_t>(clock->toTime(later.tsc) - later.time)),
              5'000'000);
  }
}

class Trace : public testing::Test {
 protected:
  Trace() {
    for (const auto& [name, text] :
         std::map<std::string, std::string>{{"type", "8"},
                                            {"format/pt", "config:0"},
                                            {"format/tsc", "config:10"},
                                            {"format/branch", "config:13"},
                                            {"format/psb_period", "config:24-27"},
                                            {"caps/psb_cyc", "1"},
                                            {"caps/psb_periods", "2b"},
                                            {"caps/topa_multiple_entries", "1"},
                                            {"max_nonturbo_ratio", "37"},
                                            {"tsc_art_ratio", "308:2"}}) {
      set(name, text);
    }
  }
  void set(const std::string& name, const std::string& text) const {
    folder.write("sys/bus/event_source/devices/intel_pt/" + name, text + "\n");
  }
  TraceSettings settle(const TraceOptions& options) const {
    return IntelPt(folder.path / "sys").settle(options);
  }

  TestFolder folder;
};

TEST_F(Trace, TakesOnlyWhatTheCpuSupports) {
  EXPECT_EQ(settle({}).attributes.type, 8U);
  EXPECT_EQ(settle({}).attributes.config, 0x2401U);
  EXPECT_EQ(settle({.tsc = false, .psbBytes = 16384}).attributes.config, 0x3002001U);
  EXPECT_THROW(settle({.psbBytes = 8192}), UsageError);
  EXPECT_NO_THROW(settle({.bufferBytes = 64 << 20}));
  set("caps/psb_cyc", "0");
  set("caps/topa_multiple_entries", "0");
  EXPECT_THROW(settle({.psbBytes = 4096}), UsageError);
  EXPECT_THROW(settle({.bufferBytes = 64 << 20}), UsageError);
}

TEST_F(Trace, SavesAWrappedRingThatLibiptDecodes) {
  const std::string trace = corpusTrace("pt.bin");
  if (trace.empty()) {
    GTEST_SKIP() << "there is no corpus";
  }
  // The second copy runs over the ring's end, and over the start of the first.
  std::string ring(4096, '\0');
  perf_event_mmap_page page{};
  for (const char byte : trace + trace) {
    ring[page.aux_head] = byte;
    page.aux_head = (page.aux_head + 1) % ring.size();
  }
  static const char kCode[] = "code";
  const std::string map = "/tmp/perf-" + std::to_string(::getpid()) + ".map";
  std::ofstream(map) << std::hex << reinterpret_cast<std::uintptr_t>(kCode) << " 4 jitted\n";
  // An earlier process with this id may have left one, which would be reported.
  std::filesystem::remove("/tmp/jit-" + std::to_string(::getpid()) + ".dump");
  TraceFolder saved(folder.path / "out");
  EXPECT_EQ(saved.addProcess(::getpid()), std::vector<std::string>());
  std::filesystem::remove(map);
  saved.addThread({7, "worker", readAuxRing(page, ring)});
  saved.finish(settle({.bufferBytes = 4096}), TscClock{18444502336406842448U, 581029125, 31});

  const auto json = nlohmann::json::parse(contentOf(folder.path / "out/trace.json"));
  const auto& thread = json["threads"][0];
  EXPECT_EQ(thread["wrapped"], true);
  EXPECT_EQ(json["sysfs"]["tsc_art_ratio"], "308:2");
  EXPECT_GT(json["cpu"]["family"], 0);
  EXPECT_EQ(json["mappings"][0]["path"], std::filesystem::read_symlink("/proc/self/exe").string());
  EXPECT_TRUE(contentOf(folder.path / "out/jit.map").ends_with(" 4 jitted\n"));
  EXPECT_TRUE(contentOf(folder.path / "out/code.bin").starts_with("\177ELF"));  // the vDSO

  std::string bytes = contentOf(folder.path / "out" / thread["file"].get<std::string>());
  pt_config config;
  pt_config_init(&config);
  config.begin = reinterpret_cast<std::uint8_t*>(bytes.data());
  config.end = config.begin + bytes.size();
  const std::unique_ptr<pt_packet_decoder, decltype(&pt_pkt_free_decoder)> decoder(
      pt_pkt_alloc_decoder(&config), pt_pkt_free_decoder);
  ASSERT_GE(pt_pkt_sync_forward(decoder.get()), 0);
  std::uint64_t start = 0;
  pt_pkt_get_offset(decoder.get(), &start);
  EXPECT_EQ(thread["first_psb"], start);
  std::map<pt_packet_type, int> counts;
  std::uint64_t tsc = 0;
  int status = 0;
  for (pt_packet packet; (status = pt_pkt_next(decoder.get(), &packet, sizeof packet)) > 0;) {
    ++counts[packet.type];
    tsc = packet.type == ppt_tsc ? packet.payload.tsc.tsc : tsc;
  }
  EXPECT_EQ(status, -pte_eos);
  EXPECT_EQ((std::array{counts[ppt_psb], counts[ppt_mtc], counts[ppt_cyc], counts[ppt_tip_pge]}),
            (std::array{1, 538, 545, 3}));
  const auto& perf = json["clocks"]["perf"];
  const TscClock clock{std::stoull(perf["time_zero"].get<std::string>(), nullptr, 16),
                       perf["time_mult"], perf["time_shift"]};
  EXPECT_EQ(clock.toTime(tsc), 1385530563941550U);
}

}  // namespace
}  // namespace hotframe
