#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/mman.h>

#include <set>

#include "daemon/formats/gzip.h"
#include "daemon/formats/readers.h"
#include "daemon/formats/tracks.h"
#include "daemon/formats/writers.h"
#include "daemon/query/exports/excerpts.h"
#include "daemon/query/exports/export.h"
#include "daemon/store/profile_source.h"
#include "daemon/text/escape.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

using namespace std::literals;

std::string unzipped(const std::string& bytes, std::size_t limit = kMaxInputBytes) {
  FileDescriptor file(::memfd_create("zipped", 0));
  EXPECT_EQ(::pwrite(file.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
  return readUnzipped(std::move(file), limit);
}

std::string exported(const Profile& profile, const char* format, const Unit& unit = {}) {
  return download(ProfileSource(profile, unit), {{"format", format}}).bytes;
}

std::string refusalOf(std::string_view bytes, const ReadOptions& options = {}) {
  try {
    readForeign(bytes, options);
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

// Each stack with its lines, state and context, spelled out.
std::map<std::string, Duration> spelledOut(const Profile& profile) {
  const auto& dictionary = profile.dictionary;
  std::map<std::string, Duration> weights;
  for (const auto& sample : profile.records.samples) {
    const auto& context = dictionary.contexts[sample.context];
    auto text = context.service + context.route + std::string(context.label("host")) +
                std::string(nameOf(sample.state));
    for (const auto stack : dictionary.path(sample.stack)) {
      text += ";" + dictionary.leaf(stack).name + dictionary.leaf(stack).file +
              std::to_string(dictionary.stacks[stack].line);
    }
    weights[text] += sample.weight.time();
  }
  return weights;
}

TEST(Pprof, ReadsBackWhatItWrote) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const auto profile = madeUpProfile(seed);
    const auto read = readForeign(unzipped(exported(profile, "pprof")), {}).profile;
    RC_ASSERT(spelledOut(read) == spelledOut(profile));
    RC_ASSERT(read.lostTime().count() == profile.lostTime().count());
    RC_ASSERT(read.ticks() == profile.ticks());
  }));
}

TEST(Pprof, ADamagedFileIsRefusedOrGivesAProfileThatCanBeExported) {
  const auto whole = unzipped(exported(madeUpProfile(1), "pprof"));
  std::mt19937 random(1);
  int refused = 0;
  constexpr int kTries = 2000;
  for (int i = 0; i < kTries; ++i) {
    auto bytes = whole.substr(0, i % 4 == 0 ? random() % whole.size() : whole.size());
    for (auto changes = random() % 3; changes > 0 && !bytes.empty(); --changes) {
      bytes[random() % bytes.size()] = static_cast<char>(random());
    }
    if (!refusalOf(bytes).empty()) {
      ++refused;
      continue;
    }
    const auto read = readForeign(bytes, {});
    constexpr std::array kFormats{"folded", "pprof", "speedscope", "firefox", "callgrind", "svg"};
    EXPECT_NO_THROW(exported(read.profile, kFormats[i % kFormats.size()], read.unit));
  }
  EXPECT_GT(refused, kTries / 4);
  EXPECT_LT(refused, kTries * 3 / 4);
}

TEST(Pprof, KeepsFractionsOfAnotherUnit) {
  const auto read = readForeign("a;b 1.25\na 2\n", {.unit = "widgets"});
  const auto again = readForeign(unzipped(exported(read.profile, "pprof", read.unit)), {});
  EXPECT_EQ(again.unit.name, "milliwidgets");
  EXPECT_EQ(exported(again.profile, "folded", again.unit), "a 2000\na;b 1250\n");
}

// The labels of a profile's one sample, after a way through a pprof file.
std::vector<Label> exportedLabels(const std::set<std::string>& keys) {
  auto profile = readForeign("main 1\n", {.unit = "s"}).profile;
  Context context;
  for (const auto& key : keys) {
    context.setLabel(key, "of " + printable(key));
  }
  profile.records.samples.at(0).context = profile.dictionary.contexts.add(context);
  const auto read = readForeign(unzipped(exported(profile, "pprof")), {}).profile;
  return read.dictionary.contexts[read.records.samples.at(0).context].labels;
}

TEST(Pprof, ChangesOnlyTheLabelNamesThatPyroscopeWouldRefuse) {
  EXPECT_EQ(exportedLabels({"a-b", "a.b", "a_b", "a_b_2", "2fa", "__name__", "route", "app.tier"}),
            (std::vector<Label>{{"a_b", "of a_b"},
                                {"a_b_2", "of a_b_2"},
                                {"a_b_3", "of a-b"},
                                {"a_b_4", "of a.b"},
                                {"app_tier", "of app.tier"},
                                {"label_2fa", "of 2fa"},
                                {"label___name__", "of __name__"},
                                {"label_route", "of route"}}));
}

TEST(Pprof, GivesEveryLabelAnAllowedNameOfItsOwn) {
  EXPECT_TRUE(rc::check([] {
    const auto key = rc::gen::container<std::string>(rc::gen::elementOf(std::string("a2_.\xff")));
    const auto keys = *rc::gen::container<std::vector<std::string>>(rc::gen::resize(4, key));
    const std::set distinct(keys.begin(), keys.end());
    const auto labels = exportedLabels(distinct);
    RC_ASSERT(labels.size() == distinct.size());
    for (const auto& [name, value] : labels) {
      RC_ASSERT(name.find_first_not_of("abel_0123456789") == std::string::npos);
      RC_ASSERT(name.find_first_of("0123456789") != 0U && !name.starts_with("__"));
    }
  }));
}

TEST(Folded, MayHaveTheZeroByteOfAnAnonymousClass) {
  const auto read = readForeign("a;class@anonymous\0/a.php:1$0::f 1\n"s, {});
  EXPECT_EQ(exported(read.profile, "folded", read.unit), "a;class@anonymous\\x00/a.php:1$0::f 1\n");
  EXPECT_TRUE(refusalOf("Dear\0reader\n"s).starts_with("it is not a recording, folded stacks or"));
}

TEST(Folded, HasSamplesOnlyIfItCountsThem) {
  EXPECT_EQ(readForeign("a 30\nb 12\n", {}).profile.ticks(), 42U);
  for (const auto* unit : {"us", "bytes"}) {
    EXPECT_EQ(readForeign("a 30\nb 12\n", {.unit = unit}).profile.ticks(), 0U);
  }
}

TEST(Folded, ReadsBackWhatItWrote) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const auto text = exported(madeUpProfile(seed), "folded");
    RC_ASSERT(exported(readForeign(text, {.unit = "us"}).profile, "folded") == text);
  }));
}

TEST(Folded, IsTheSameHoweverItWasSaved) {
  for (const auto* text :
       {"a;b c 1.5\r\na 20\r\n", "\ufeffa;b c 1.5\na 20", "a;b c 1.5\ra 20\r",
        "\n# total 7\n  a;b c\t1.50 \n\n \na   2e1\n", "a;b c .5\na 20\na;b c 1\nd 0\n"}) {
    const auto read = readForeign(text, {});
    EXPECT_EQ(exported(read.profile, "folded", read.unit), "a 20\na;b c 1.5\n") << text;
    EXPECT_TRUE(!read.partial && read.warnings.empty()) << text;
  }
}

TEST(Folded, KeepsAFrameThatHasNoName) {
  const auto read = readForeign("a;  3\na;;b 2\n 1\n", {});
  EXPECT_EQ(exported(read.profile, "folded", read.unit),
            "[unknown] 1\na;[unknown] 3\na;[unknown];b 2\n");
}

TEST(Folded, TakesTwoCountsOnlyIfEveryLineHasThem) {
  const auto folded = [](const char* text, const ReadOptions& options) {
    const auto read = readForeign(text, options);
    return exported(read.profile, "folded", read.unit);
  };
  EXPECT_EQ(folded("a 1 2\nb 3 4\n", {}), "a 2\nb 4\n");
  EXPECT_EQ(folded("a 1 2\nb 3 4\n", {.measure = "Before"}), "a 1\nb 3\n");
  EXPECT_EQ(folded("a 1 2\nb 3 4\n", {.measure = "count"}), "a 1 2\nb 3 4\n");
  EXPECT_EQ(folded("worker 1 2\nb 4\n", {}), "b 4\nworker 1 2\n");
}

TEST(Folded, HoldsPetabytesExactlyAndRefusesZettabytes) {
  const ReadOptions bytes{.unit = "bytes"};
  const auto read = readForeign("a 9100000000000001\n", bytes);
  EXPECT_EQ(exported(read.profile, "folded", read.unit), "a 9100000000000001\n");
  for (const auto* text : {"a 6e20\nb 6e20\n", "a 1e300\n"}) {
    EXPECT_EQ(refusalOf(text, bytes), "its total is over 1e+21 bytes, which is the limit");
  }
}

TEST(Folded, ADeepStackNeedsNoRecursion) {
  std::string text = "f";
  for (int i = 0; i < 100'000; ++i) {
    text += ";f";
  }
  const auto read = readForeign(text + " 1\n", {});
  EXPECT_EQ(exported(read.profile, "folded", read.unit), text + " 1\n");
  for (const auto* format : {"pprof", "speedscope", "firefox", "callgrind", "svg"}) {
    EXPECT_NO_THROW(exported(read.profile, format, read.unit));
  }
}

TEST(Gzip, StopsAtTheLimitAndNoticesDamage) {
  const std::string zeros(3 << 20, '\0');
  auto zipped = gzip(zeros);
  EXPECT_TRUE(unzipped(zipped + zipped) == zeros + zeros);
  EXPECT_THROW(unzipped(zipped, 2 << 20), std::runtime_error);
  EXPECT_THROW(unzipped(zipped.substr(0, zipped.size() - 1)), std::runtime_error);
  zipped[zipped.size() - 6] ^= 1;
  EXPECT_THROW(unzipped(zipped), std::runtime_error);
}

TEST(Tracks, HoldEachStacksWeightOnceAndInOrderOfTime) {
  EXPECT_TRUE(rc::check([](unsigned seed, bool timed) {
    Excerpt excerpt{.profile = madeUpProfile(seed), .start = kMadeUpTime, .step = timed ? 1s : 0s};
    std::map<StackId, Duration::rep> expected;
    auto& samples = excerpt.profile.records.samples;
    auto& requests = excerpt.profile.records.requests;
    for (std::size_t i = 0; auto& sample : samples) {
      sample.time += 1s * (timed ? i % 3 : 0);
      expected[sample.stack] += sample.weight.count();
      requests.front().steps.push_back(
          {sample.time, sample.weight.time() * (++i % 4) / 2, sample.stack, sample.state});
    }
    std::map<StackId, Duration::rep> found;
    for (const auto& track : tracksOf(excerpt)) {
      for (Time last = excerpt.start; const auto& step : track.steps) {
        RC_ASSERT(step.start >= std::exchange(last, step.start));
        found[step.stack] += step.weight.count();
      }
    }
    RC_ASSERT(found == expected);
  }));
}

TEST(Tracks, GiveAStepTheMachineCodeOfItsSamples) {
  Interner names;
  const auto context = names.intern(Context{"shop"});
  const auto main = names.intern(Function{"main"});
  const auto plain = names.intern(Frame{{}, main, 3});
  const auto traced = names.intern(Frame{{}, main, 3, JitTier::kTrace});
  const auto native = names.intern(
      Frame{plain, names.intern(Function{.name = "memcpy", .kind = FunctionKind::kNative})});
  const Time start = kMadeUpTime + 500ms;
  const Records records{
      .samples = {{kMadeUpTime, context, native, {}, {}, 2ms, 2},
                  {kMadeUpTime, context, traced, {}, {}, 3ms, 3}},
      .requests = {
          {.context = context, .start = start, .wall = 5ms, .steps = {{start, 5ms, plain}}}}};
  const auto tracks =
      tracksOf({.profile = {names.take(), records}, .start = kMadeUpTime, .step = 1s});
  ASSERT_EQ(tracks.size(), 1U);
  EXPECT_TRUE(
      (tracks[0].steps == std::vector<Step>{{start, 2ms, native}, {start + 2ms, 3ms, traced}}));
}

TEST(Timeline, OfALongRangeHasLongerStepsAndTheSameTotal) {
  auto profile = madeUpProfile(1, kMadeUpTime, 5);
  const auto first = std::exchange(profile.records, {}).samples;
  for (int second = 0; second < 1000; ++second) {
    for (auto sample : first) {
      sample.time += 1s * second;
      sample.ticks = 1;
      profile.records.samples.push_back(sample);
    }
  }
  const ProfileSource source(profile);
  EXPECT_EQ(excerptOfRange(source, {}, {.timelineSamples = 5000}).excerpt.step, 1s);
  const auto coarse = excerptOfRange(source, {}, {.timelineSamples = 100}).excerpt;
  EXPECT_GE(coarse.step, 50s);
  EXPECT_NEAR(static_cast<double>(coarse.profile.records.samples.size()), 100, 10);
  EXPECT_EQ(coarse.profile.sampledTime(), profile.sampledTime());
}

TEST(Scrapes, ThatFollowEachOtherLeaveNoGap) {
  const auto first = planScrape({{"seconds", "10"}}, kMadeUpTime);
  const auto second = planScrape({{"seconds", "10"}}, kMadeUpTime + first.wait);
  EXPECT_EQ(first.wait, 10s);
  EXPECT_EQ(first.question.get("until"), "1800000008");
  EXPECT_EQ(second.question.get("since"), "1800000008");
}

}  // namespace
}  // namespace hotframe
