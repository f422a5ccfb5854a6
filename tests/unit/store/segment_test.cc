#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "daemon/store/codec/columns.h"
#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/function_block.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/codec/stack_block.h"
#include "tests/unit/made_up_profile.h"
#include "tests/unit/store/store_fixture.h"

namespace hotframe {
namespace {

TEST(Segment, ReadsBackAsItWasWritten) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const Segment segment{"store", seed, madeUpProfile(seed)};
    RC_ASSERT(decodeSegment(encodeSegment(segment)) == segment);
  }));
}

TEST(Segment, IsRefusedOrSafeToUseWhicheverByteIsWrong) {
  const auto bytes = decompress(encodeSegment({"", 1, madeUpProfile(1)}), 1 << 20).value_or("");
  int refused = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    auto damaged = bytes;
    damaged[i] = static_cast<char>(damaged[i] ^ 0x55);
    try {
      const auto profile = decodeSegment(compress(damaged)).profile;
      EXPECT_EQ(extract(profile.dictionary, profile.records).ticks(), profile.ticks());
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(StackBlock, HoldsTheSamplesThatItWasGiven) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    auto profile = variedProfile(seed, kMadeUpTime, 1 + static_cast<int>(seed % 300));
    const auto before = linesOf(profile);
    auto& [names, records] = profile;
    const auto blob = encodeStackBlock(names.stacks, records.samples, kMadeUpTime);
    decodeStackBlock(blob, kMadeUpTime, names, names.stacks, records.samples);
    RC_ASSERT(linesOf(profile) == before);
  }));
}

TEST(StackBlock, IsDamagedIfASampleHasNoStack) {
  auto [names, records] = madeUpProfile(1);
  records.samples.front().stack = {};
  const auto blob = encodeStackBlock(names.stacks, records.samples, kMadeUpTime);
  EXPECT_THROW(decodeStackBlock(blob, kMadeUpTime, names, names.stacks, records.samples),
               DamagedError);
}

TEST(StackBlock, LeavesOutSamplesOfNothing) {
  auto [names, records] = madeUpProfile(1, kMadeUpTime, 1);
  auto nothing = records.samples.front();
  nothing.weight = {};
  nothing.ticks = 0;
  records.samples.resize(1);
  records.samples.resize(100'000, nothing);
  decodeStackBlock(encodeStackBlock(names.stacks, records.samples, kMadeUpTime), kMadeUpTime, names,
                   names.stacks, records.samples);
  EXPECT_EQ(records.samples.size(), 1);
}

TEST(Block, IsDamagedIfItClaimsMoreRowsThanItHasRoomFor) {
  auto [names, records] = madeUpProfile(1);
  const auto headed = [](std::initializer_list<std::uint64_t> head) {
    ColumnWriter out(1);
    for (const auto number : head) {
      out.put(0, number);
    }
    return std::move(out).finish();
  };
  constexpr auto kMany = kMaxColumnRows;
  EXPECT_THROW(decodeFunctionBlock(headed({1, kMany}), kMadeUpTime, names), DamagedError);
  for (const auto& blob : {headed({1, kMany}), headed({1, 0, kMany}), headed({1, 0, 1, kMany})}) {
    EXPECT_THROW(decodeStackBlock(blob, kMadeUpTime, names, names.stacks, records.samples),
                 DamagedError);
  }
}

TEST(StackBlock, HoldsAVeryDeepStackAndTheLargestNumbers) {
  auto profile = madeUpProfile(1, kMadeUpTime, 1);
  auto& [names, records] = profile;
  auto& sample = records.samples.front();
  for (std::uint32_t i = 0; i < 100'000; ++i) {
    sample.stack = names.stacks.add({sample.stack, FunctionId{1}, ~(i % 2), JitTier::kStub});
  }
  sample.weight = Duration::max();
  sample.ticks = ~std::uint64_t{0};
  const auto before = linesOf(profile);
  decodeStackBlock(encodeStackBlock(names.stacks, records.samples, kMadeUpTime), kMadeUpTime, names,
                   names.stacks, records.samples);
  EXPECT_TRUE(linesOf(profile) == before);
}

}  // namespace
}  // namespace hotframe
