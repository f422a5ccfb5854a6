#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "daemon/ingest/accounts/ledger.h"
#include "daemon/ingest/accounts/user.h"
#include "daemon/ingest/segment/open_segment.h"
#include "daemon/ingest/socket/frame_reader.h"
#include "daemon/ingest/socket/turns.h"
#include "daemon/ingest/spans/span_calls.h"
#include "daemon/ingest/spans/timelines.h"
#include "proto/framing.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

TEST(FrameReader, FindsTheSameMessagesHoweverTheBytesAreCut) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& messages, std::uint8_t cut) {
    std::string bytes;
    for (const auto& message : messages) {
      const auto header = wire::encodeHeader(static_cast<std::uint32_t>(message.size()));
      bytes.append(header.begin(), header.end()).append(message);
    }
    FrameReader reader;
    std::vector<std::string> found;
    for (std::size_t at = 0; at < bytes.size(); at += cut + 1) {
      reader.feed(bytes.substr(at, cut + 1), [&](auto message) { found.emplace_back(message); });
    }
    RC_ASSERT(found == messages && reader.held() == 0);
  }));
}

TEST(OpenSegment, IsFullOfFramesLongBeforeItIsFullOfSamples) {
  Counters counters;
  OpenSegment segment({}, counters);
  const auto function = segment.interner().intern(Function{.name = "f"});
  const auto context = segment.interner().intern(Context{"shop"});
  std::uint32_t line = 0;
  for (int sealed = 0; sealed < 2; ++sealed) {
    while (!segment.isFull() && segment.size() < 4000) {
      StackId stack{};
      for (std::size_t depth = 0; depth < wire::kMaxStackDepth; ++depth) {
        stack = segment.interner().intern(Frame{stack, function, ++line});
      }
      segment.add(Sample{kMadeUpTime, context, stack, {}, ThreadState::kCpu, 1ms, 1});
    }
    const auto frames = segment.seal(kMadeUpTime).profile.dictionary.stacks.size();
    EXPECT_GT(frames, 1'000'000U);
    EXPECT_LT(frames, 1'500'000U);
  }
}

TEST(OpenSegment, SweepsStacksWithoutTouchingTheirFunctions) {
  Counters counters;
  OpenSegment segment({}, counters);
  Interner& interner = segment.interner();
  const auto unused = interner.intern(Function{.name = "unused"});
  const auto function = interner.intern(Function{.name = "f"});
  for (int sweep = 0; sweep < 2; ++sweep) {
    StackId kept{};
    for (std::uint32_t line = 1; line <= 200'000; ++line) {
      kept =
          interner.intern(Frame{interner.intern(Frame{{}, function, line % 100}), function, line});
    }
    segment.sweepIfGrown([&](Importer& importer) { kept = importer(kept); });
    ASSERT_EQ(interner.dictionary().stacks.size(), 3U);
    EXPECT_EQ(interner.intern(Frame{interner.intern(Frame{{}, function, 0}), function, 200'000}),
              kept);
    EXPECT_EQ(interner.find(Function{.name = "unused"}), unused);
  }
}

TEST(Turns, AUserWithOneEntryWaitsForOneOfEachOtherUser) {
  Turns<int> turns;
  for (int n = 0; n < 100; ++n) {
    turns.push(1000, n);
  }
  EXPECT_EQ(turns.pop(), 0);
  turns.push(33, -1);
  EXPECT_EQ(turns.pop(), -1);
  EXPECT_EQ(turns.pop(), 1);
}

TEST(Allowance, ADebtIsPaidOffAtTheHourlyQuota) {
  const Allowance::Instant start(100h);
  Allowance allowance;
  ASSERT_TRUE(allowance.isLeft(1000, start));
  allowance.spend(700);
  EXPECT_FALSE(allowance.isLeft(1000, start + 29min));
  EXPECT_TRUE(allowance.isLeft(1000, start + 31min));
  allowance.spend(1'000'000);
  EXPECT_TRUE(allowance.isLeft(0, start + 31min));
}

TEST(Ledger, DoesNotVouchForATimeWhoseAccountsWereCrowdedOut) {
  Ledger ledger({});
  for (std::uint32_t i = 0; i <= Ledger::kMaxAccounts; ++i) {
    ledger.credit({0, i}, 1s, 1, kMadeUpTime + 1s * i);
  }
  const auto now = kMadeUpTime + 24h;
  ledger.expire(now);
  EXPECT_FALSE(ledger.remembers({0, 0}, kMadeUpTime, now));
  EXPECT_EQ(ledger.accountOf({0, 1}).received, 1s);
  EXPECT_TRUE(ledger.remembers({1, 0}, now, now));
}

TEST(Timelines, CountsWhatHasNoRoomAndReleasesAbandonedRequests) {
  std::size_t shared = 0;
  Timelines timelines(shared);
  for (std::uint32_t i = 0; i < Timelines::kMaxSteps + 3; ++i) {
    timelines.add(1, {{}, 1ms, StackId{i}});
  }
  Request request;
  timelines.finish(1, request);
  EXPECT_EQ(request.omitted, 3ms);
  for (std::uint64_t number = 2; number < 2000; ++number) {
    timelines.add(number, {{}, 1ms, StackId{1}});
  }
  timelines.dropAbandoned();
  EXPECT_LE(shared, kMaxUnfinished);
}

TEST(SpanCalls, KeepsTheCallsOfEveryRequestInABatch) {
  std::size_t shared = 0;
  SpanCalls calls(shared);
  Interner names;
  const auto stack = names.intern(Frame{{}, names.intern(Function{"[sql] SELECT ?"})});
  for (std::uint64_t number = 1; number < 2000; ++number) {
    calls.add(number, {stack, 1}, true);
  }
  Request first;
  calls.finish(1, first, names);
  EXPECT_EQ(first.steps.size(), 1U);
  calls.dropAbandoned();
  EXPECT_LE(shared, kMaxUnfinished);
}

TEST(OpenSegment, CountsAsLostWhatExceedsItsBound) {
  Counters counters;
  OpenSegment segment({}, counters);
  const auto context = segment.interner().intern(Context{"shop"});
  const auto samples = 4 * OpenSegment::kFullRecords + 5;
  for (std::size_t i = 0; i < samples; ++i) {
    segment.add(Sample{.time = Second(1s * i), .context = context, .weight = 1ms});
  }
  const auto profile = segment.seal(kMadeUpTime).profile;
  EXPECT_EQ(profile.lostTime(), 5ms);
  EXPECT_EQ(profile.sampledTime() + profile.lostTime(), 1ms * samples);
}

}  // namespace
}  // namespace hotframe
