#include <gtest/gtest.h>

#include "daemon/native/thread_timelines.h"
#include "daemon/store/codec/segment.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

// One thread's steps of a millisecond, each on a stack of that many frames that no other has.
Profile timelineOf(std::size_t steps, std::size_t depth) {
  Interner names;
  const auto function = names.intern(Function{.name = "f"});
  const auto context = names.intern(Context{"app"});
  std::vector<ThreadTimelines::Entry> entries;
  for (std::uint32_t step = 0; step < steps; ++step) {
    StackId stack{};
    for (std::size_t frame = 0; frame < depth; ++frame) {
      stack = names.intern(Frame{stack, function, step});
    }
    entries.push_back({1, 1, context, {Time(24h + step * 1ms), 1ms, stack}});
  }
  ThreadTimelines timelines;
  timelines.add(names.dictionary(), entries);
  return decodeSegment(encodeSegment("store", 1, timelines.take())).profile;
}

TEST(ThreadTimelines, OmitStepsPastTheirNumber) {
  const auto requests = timelineOf(ThreadTimelines::kMaxSteps + 7, 1).records.requests;
  ASSERT_EQ(requests.size(), 1U);
  EXPECT_EQ(requests[0].steps.size(), 500'000U);
  EXPECT_EQ(requests[0].omitted, 7ms);
}

TEST(ThreadTimelines, OmitStepsOnceTheirStacksAreLarge) {
  const auto [dictionary, records] = timelineOf(30'000, 127);
  const Request& thread = records.requests.at(0);
  EXPECT_NEAR(dictionary.stacks.size(), 2'800'000, 50'000);
  EXPECT_EQ(thread.omitted + thread.steps.size() * 1ms, 30s);
}

}  // namespace
}  // namespace hotframe
