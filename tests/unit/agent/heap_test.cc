#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <random>

#include "agent/core/memory/byte_sampler.h"
#include "agent/core/memory/heap_profile.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

TEST(ByteSampler, APeriodicProgramGetsItsSharesWhileTheStepChanges) {
  // Together they fill the shortest step exactly, which a fixed place in it would never see
  // through.
  constexpr std::array<std::int64_t, 3> kSizes{192, 2000, 6000};
  constexpr int kRounds = 4'000'000;
  std::int64_t left = 0;
  ByteSampler sampler(left, 1);
  std::array<double, 3> sampled{};
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t site = 0; site < kSizes.size(); ++site) {
      if ((left -= kSizes[site]) < 0) {
        sampled[site] += static_cast<double>(sampler.take());
      }
    }
    sampler.pass(round / 1000 % 2 == 0 ? 200us : 2ms, 1ms);
  }
  for (std::size_t site = 0; site < kSizes.size(); ++site) {
    EXPECT_NEAR(sampled[site] / kRounds / static_cast<double>(kSizes[site]), 1, 0.03) << site;
  }
}

TEST(ByteSampler, ALargeBlockIsOffByLessThanAStepAtEachEnd) {
  std::int64_t left = 0;
  ByteSampler sampler(left, 2);
  for (std::int64_t size = 100'000; size < 1'000'000'000'000; size = size * 3 + 1) {
    left -= size;
    EXPECT_LT(std::abs(static_cast<std::int64_t>(sampler.take()) - size),
              2 * ByteSampler::kShortestStep);
    EXPECT_GE(left, 0);
  }
}

TEST(ByteSampler, ItKeepsItsPaceAtAnyRateAndAfterAnyOther) {
  std::int64_t left = 0;
  ByteSampler sampler(left, 3);
  for (const std::int64_t bytesInTenMicroseconds : {300'000, 1000, 100'000, 200}) {
    std::uint64_t before = 0;
    for (int step = 0; step < 200'000; ++step) {
      before = step == 100'000 ? sampler.samples() : before;
      if ((left -= bytesInTenMicroseconds) < 0) {
        sampler.take();
      }
      sampler.pass(10us, 1ms);
    }
    EXPECT_GE(sampler.samples() - before, 240U) << bytesInTenMicroseconds;
    EXPECT_LE(sampler.samples() - before, 1050U) << bytesInTenMicroseconds;
  }
}

RC_GTEST_PROP(AddressMap, HoldsWhatAMapHolds,
              (const std::vector<std::pair<std::uint8_t, int>>& steps)) {
  struct Entry {
    std::uintptr_t address;
    int value;
    std::uint16_t next = 0;
  };
  AddressMap<Entry, 24, 2> map;
  std::map<std::uintptr_t, int> model;
  for (const auto& [place, value] : steps) {
    const std::uintptr_t address = place % 32U * 8 + 8;
    if (Entry* entry = map.find(address)) {
      map.erase(*entry);
      model.erase(address);
    } else if (map.full()) {
      map.eraseIf([](const Entry& one) { return one.value % 2 == 0; });
      std::erase_if(model, [](const auto& one) { return one.second % 2 == 0; });
    } else {
      map.add({address, value});
      model[address] = value;
    }
    RC_ASSERT(map.all().size() == model.size());
    for (const auto& [known, wanted] : model) {
      RC_ASSERT(map.find(known)->value == wanted);
    }
  }
  map.clear();
  RC_ASSERT(std::count(map.slots(), map.slots() + 4, 0) == 4);
}

std::vector<Frame> stackOf(std::uint16_t kind, std::uint32_t variant, std::size_t depth) {
  std::vector<Frame> frames(depth, {FunctionId{9}, variant});
  frames.front() = {FunctionId{kind}, variant};
  return frames;
}

// By the function at the leaf.
std::map<int, double> levelsOf(HeapProfile& profile, std::size_t most, double ceiling = 1e18) {
  std::map<int, double> bytes;
  Stack stack;
  for (const HeapProfile::Share& share : profile.levels(most, ceiling)) {
    const std::uint32_t route = profile.sites().read(share.site, stack);
    EXPECT_EQ(route, stack.frames().front().line % 7);
    EXPECT_EQ(stack.frames().back().line, stack.frames().front().line);
    bytes[static_cast<int>(stack.frames().front().function)] += share.bytes;
  }
  return bytes;
}

void keepMany(HeapProfile& profile, std::uint32_t count, std::uint32_t variants,
              std::size_t depth) {
  std::minstd_rand random(1);
  for (std::uint32_t index = 0; index < count; ++index) {
    const std::uint16_t kind = random() % 4 == 0 ? 1 : 2;
    const std::uint32_t variant = index % variants;
    const Site site = profile.siteOf(stackOf(kind, variant, depth), variant % 7);
    profile.keep({std::uintptr_t{64} * (index + 1), 1000, 10, 100, site});
  }
}

TEST(HeapProfile, ThinsTooManyBlocksWithoutChangingTheirShares) {
  HeapProfile profile(1);
  keepMany(profile, 200'000, 5, 3);
  auto bytes = levelsOf(profile, 100);
  EXPECT_NEAR(bytes[1], 50e6, 5e6);
  EXPECT_NEAR(bytes[2], 150e6, 9e6);
}

TEST(HeapProfile, ThinsTooManyStacksAndKeepsTheOthersWhole) {
  HeapProfile profile(2);
  keepMany(profile, 40'000, 40'000, 12);
  auto bytes = levelsOf(profile, 10'000);
  EXPECT_NEAR(bytes[1], 10e6, 2e6);
  EXPECT_NEAR(bytes[2], 30e6, 4e6);
}

TEST(HeapProfile, FewerSharesHaveTheSameTotal) {
  HeapProfile profile(3);
  keepMany(profile, 3000, 1000, 2);
  EXPECT_LE(profile.levels(50, 1e18).size(), 51U);
  auto bytes = levelsOf(profile, 50);
  EXPECT_NEAR(bytes[1] + bytes[2], 3e6, 3e6 / 50);
}

TEST(HeapProfile, OnlyEstimatesAreCutToTheCeiling) {
  HeapProfile profile(4);
  const auto site = [&](std::uint16_t kind) { return profile.siteOf(stackOf(kind, 0, 2), 0); };
  profile.mappings().add({1 << 21, 5000, site(1), true});
  profile.mappings().add({2 << 21, 1 << 21, site(1), false});
  profile.keep({8, 4096, 1, 4096, site(2)});
  profile.keep({16, 90'000, 10, 100, site(3)});
  EXPECT_EQ(levelsOf(profile, 10, 10'096),
            (std::map<int, double>{{1, 5000}, {2, 4096}, {3, 1000}}));
}

TEST(HeapProfile, BlocksInDoubtCountAsFarAsTheHeapHasGrownSince) {
  using enum HeapProfile::Doubt;
  HeapProfile profile(5);
  const auto site = [&](std::uint16_t kind) { return profile.siteOf(stackOf(kind, 0, 2), 0); };
  profile.keep({8, 1024, 1, 8, site(1), 50'000});
  profile.keep({16, 2048, 1, 8, site(2), 50'000, 0, kChanged});
  profile.keep({24, 4096, 1, 8, site(3), 50'000, 0.125, kRenewed});
  using Levels = std::map<int, double>;
  EXPECT_EQ(levelsOf(profile, 10, 50'000), (Levels{{1, 1024}, {3, 512}}));
  EXPECT_EQ(levelsOf(profile, 10, 52'560), (Levels{{1, 1024}, {2, 1024}, {3, 512}}));
  EXPECT_EQ(levelsOf(profile, 10, 55'376), (Levels{{1, 1024}, {2, 2048}, {3, 2304}}));
  EXPECT_EQ(levelsOf(profile, 10, 90'000), (Levels{{1, 1024}, {2, 2048}, {3, 4096}}));
}

TEST(HeapProfile, ChangedBlocksComeLastOnceOneOfTheirSiteIsSeenToBeFreed) {
  using enum HeapProfile::Doubt;
  HeapProfile profile(6);
  const auto site = [&](std::uint16_t kind) { return profile.siteOf(stackOf(kind, 0, 2), 0); };
  profile.keep({8, 1024, 1, 8, site(1), 0, 0, kChanged});
  profile.keep({16, 1024, 1, 8, site(2), 0, 0, kChanged});
  profile.keep({24, 1024, 1, 8, site(2), 0, 0, kChanged});
  profile.drop(*profile.blocks().find(24));
  EXPECT_EQ(levelsOf(profile, 10, 1024), (std::map<int, double>{{1, 1024}}));
}

TEST(HeapProfile, WhatWasRefilledLastEmptiesFirst) {
  HeapProfile profile(7);
  const Site first = profile.siteOf(stackOf(1, 0, 2), 0);
  profile.refill(500, first);
  profile.refill(300, profile.siteOf(stackOf(2, 0, 2), 0));
  profile.empty(400);
  ASSERT_EQ(profile.growth().size(), 1U);
  EXPECT_EQ(profile.growth()[0].site, first);
  EXPECT_EQ(profile.growth()[0].bytes, 400);
  EXPECT_EQ(profile.refilledBytes(), 400U);
}

}  // namespace
}  // namespace hotframe::agent
