#include "daemon/query/views/views.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "daemon/query/queries.h"
#include "daemon/store/profile_source.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

using Stacks = std::map<std::string, std::int64_t>;

Stacks stacksOf(const FlameAnswer& answer) {
  Stacks stacks;
  std::vector<std::string> path{""};
  for (std::size_t i = 0; i < answer.calls.depth.size(); ++i) {
    path.resize(answer.calls.depth[i] + 1);
    path.push_back(path.back() + ";" + answer.functions.name[answer.calls.function[i]]);
    RC_ASSERT(!stacks.contains(path.back()));
    stacks[path.back()] = answer.calls.self[i] * std::llround(answer.quantum * 1e9);
  }
  std::erase_if(stacks, [](const auto& stack) { return stack.second == 0; });
  return stacks;
}

template <typename Number>
Number sumOf(const std::vector<Number>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), Number{});
}

TEST(Flame, HasEachStackOfFunctionsOnceWithItsWeight) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const auto profile = madeUpProfile(seed);
    Stacks expected;
    for (const auto& sample : profile.records.samples) {
      std::string names;
      for (const auto stack : profile.dictionary.path(sample.stack)) {
        names += ";" + profile.dictionary.leaf(stack).name;
      }
      expected[names] += sample.weight.count();
    }
    RC_ASSERT(stacksOf(flame(ProfileSource(profile), {})) == expected);
  }));
}

TEST(Flame, KeepsTheWholeWeightAndTheTimesOfTopUnderAnyLimit) {
  EXPECT_TRUE(rc::check([](unsigned seed, std::uint8_t limit) {
    const auto profile = madeUpProfile(seed);
    const ProfileSource source(profile);
    const auto answer = flame(source, {{"limit", std::to_string(limit)}});
    const auto all = flame(source, {}).calls.depth.size();
    RC_ASSERT(sumOf(answer.calls.self) * std::llround(answer.quantum * 1e9) ==
              profile.sampledTime().count());
    RC_ASSERT(all - answer.mergedCalls <= (limit == 0 ? all : limit));
    RC_ASSERT(limit != 0 || answer.mergedCalls == 0U);
    stacksOf(answer);
    const auto& functions = answer.functions;
    for (const auto& row : top(source, {{"limit", "0"}}).rows) {
      const auto at = std::find(functions.name.begin(), functions.name.end(), row.name) -
                      functions.name.begin();
      const auto seconds = [&](std::int64_t weight) {
        return static_cast<double>(weight) * answer.quantum;
      };
      RC_ASSERT(std::abs(seconds(functions.self.at(at)) - row.selfSeconds) < 1e-9);
      RC_ASSERT(std::abs(seconds(functions.total.at(at)) - row.totalSeconds) < 1e-9);
    }
  }));
}

TEST(Flame, MarksTheCallsThatMostlyRanGeneratedCode) {
  Interner names;
  Records records;
  const auto context = names.intern(Context{"shop"});
  const auto add = [&](const char* name, JitTier tier, int weight) {
    const auto stack = names.intern(Frame{{}, names.intern(Function{name, "a.php"}), 1, tier});
    records.samples.push_back({kMadeUpTime, context, stack, {}, {}, Duration(weight)});
  };
  add("hot", JitTier::kTrace, 9);
  add("hot", JitTier::kUnknown, 1);
  add("cold", JitTier::kTrace, 1);
  add("cold", JitTier::kUnknown, 9);
  const auto answer = flame(ProfileSource({names.take(), records}), {});
  ASSERT_EQ(answer.jitCalls.size(), 1U);
  EXPECT_EQ(answer.functions.name[answer.calls.function[answer.jitCalls[0]]], "hot");
}

TEST(Activity, AddsUpToTheProfileInFewStepsOverAnyLength) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    auto profile = madeUpProfile(seed);
    const auto length = std::int64_t{1} << *rc::gen::inRange(0, 30);
    for (auto& sample : profile.records.samples) {
      sample.time += std::chrono::seconds(sample.weight.count() % length);
    }
    const ProfileSource source(profile);
    const auto answer = activity(source, {});
    const auto expected = top(source, {});
    RC_ASSERT(answer.steps.cpu.size() <= 361U);
    RC_ASSERT(std::abs(sumOf(answer.steps.cpu) - expected.states.cpu) < 1e-9);
    RC_ASSERT(std::abs(sumOf(answer.steps.blocked) - expected.states.blocked) < 1e-9);
    RC_ASSERT(std::abs(sumOf(answer.steps.runnable) - expected.states.runnable) < 1e-9);
    RC_ASSERT(answer.steps.lost.at(0) == expected.lostSeconds);
    RC_ASSERT(answer.losses.at(0).cause == "no_daemon");
  }));
}

// An hour of which all but the last quarter is kept in minutes.
struct CompactedHour final : Source {
  Selection aggregate(const Selector& selector, Grouping grouping) const override {
    return samples.aggregate(selector, grouping);
  }
  Selection findRequests(const RequestSearch& /*search*/) const override { return {}; }
  Period period() const override { return {kMadeUpTime, kMadeUpTime + std::chrono::hours(1)}; }
  std::chrono::seconds resolution(Second since, Second /*until*/) const override {
    return std::chrono::seconds(since < kMadeUpTime + std::chrono::minutes(45) ? 60 : 1);
  }

  ProfileSource samples{madeUpProfile(1)};
};

TEST(Activity, SaysWhereTheDataOfItsFirstAndLastStepsBeginsAndEnds) {
  const auto answer = activity(CompactedHour(), {{"since", "1800000010"}, {"until", "1800003007"}});
  EXPECT_EQ(answer.stepSeconds, 60);
  EXPECT_EQ(answer.since, 1'800'000'060);
  EXPECT_EQ(answer.until, 1'800'003'007);
}

TEST(Activity, SaysWhyARangeIsEmpty) {
  const auto answer = activity(ProfileSource(madeUpProfile(1)), {{"until", "1700000000"}});
  EXPECT_TRUE(answer.steps.cpu.empty());
  EXPECT_NE(answer.note.find("there is data from"), std::string::npos);
  EXPECT_FALSE(activity(ProfileSource({}), {}).note.empty());
}

TEST(Choices, EachPickerOffersWhatTheOthersLeave) {
  Interner names;
  Records records;
  const auto stack = names.intern(Frame{{}, names.intern(Function{"f"})});
  for (const auto& context :
       {Context{"shop", "/cart", {{"v", "1"}}}, Context{"shop", "/pay", {{"v", "2"}}},
        Context{"blog", "/", {{"v", "1"}}}, Context{"wiki", "/", {{"v", "3"}}}}) {
    const Duration weight(1 + records.samples.size());
    records.samples.push_back({kMadeUpTime, names.intern(context), stack, {}, {}, weight});
  }
  const auto answer =
      choices(ProfileSource({names.take(), records}), {{"service", "shop"}, {"label", "v=1"}});
  const auto values = [](const std::vector<Choice>& list) {
    std::string text;
    for (const auto& choice : list) {
      text += choice.value + " ";
    }
    return text;
  };
  EXPECT_EQ(values(answer.services), "blog shop ");
  EXPECT_EQ(values(answer.routes), "/cart ");
  EXPECT_EQ(values(answer.labels.at("v")), "2 1 ");
}

}  // namespace
}  // namespace hotframe
