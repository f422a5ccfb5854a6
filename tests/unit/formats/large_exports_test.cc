#include <gtest/gtest.h>
#include <sys/mman.h>

#include "daemon/formats/gzip.h"
#include "daemon/formats/readers.h"
#include "daemon/query/exports/excerpts.h"
#include "daemon/query/exports/export.h"
#include "daemon/query/exports/merge_size.h"
#include "daemon/query/exports/pieces.h"
#include "daemon/store/profile_source.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

// As a store does when the stacks do not fit its memory.
class UnmergeableSource final : public Source {
 public:
  explicit UnmergeableSource(const Profile& profile) : inner_(profile) {}

  Selection aggregate(const Selector& selector, Grouping grouping) const override {
    requireMemory(grouping.stacks ? 1 : 0, 0);
    auto found = inner_.aggregate(selector, grouping);
    found.partial = hasDamagedStacks && grouping.projection != nullptr;
    return found;
  }
  Selection findRequests(const RequestSearch& search) const override {
    return inner_.findRequests(search);
  }
  Period period() const override { return inner_.period(); }

  bool hasDamagedStacks = false;

 private:
  ProfileSource inner_;
};

// Over three hours, with two routes and weights of whole microseconds.
Profile profileOfHours(unsigned seed) {
  auto profile = madeUpProfile(seed, kMadeUpTime, 300);
  const auto other =
      profile.dictionary.contexts.add({"shop", "/pay", {{"a-b", "1"}, {"a_b", "2"}}});
  for (int i = 0; auto& sample : profile.records.samples) {
    sample.time += std::chrono::minutes(i % 150);
    sample.context = ++i % 7 == 0 ? other : sample.context;
    sample.weight = std::chrono::ceil<std::chrono::microseconds>(sample.weight.time());
  }
  return profile;
}

std::map<std::string, std::int64_t> weightsByStack(const Profile& profile) {
  const auto& dictionary = profile.dictionary;
  std::map<std::string, std::int64_t> weights;
  for (const auto& sample : profile.records.samples) {
    const auto& context = dictionary.contexts[sample.context];
    auto text = context.route + std::string(nameOf(sample.state));
    for (const auto& [key, value] : context.labels) {
      text.append(key).append(value);
    }
    for (const auto stack : dictionary.path(sample.stack)) {
      text.append(";")
          .append(dictionary.leaf(stack).name)
          .append(std::to_string(dictionary.stacks[stack].line));
    }
    weights[text] += sample.weight.count();
  }
  return weights;
}

Profile readBack(const Download& made) {
  FileDescriptor file(::memfd_create("export", 0));
  auto bytes = made.bytes;
  if (made.write) {
    made.write([&](std::string_view more) { bytes += more; });
  }
  EXPECT_EQ(::pwrite(file.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
  return readForeign(readUnzipped(std::move(file), kMaxInputBytes), {}).profile;
}

TEST(Pieces, AreSmallAndAddUpToTheWhole) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const auto profile = profileOfHours(seed);
    std::map<std::string, std::int64_t> sums;
    const auto take = [&](const Profile& piece) {
      EXPECT_LT(piece.dictionary.stacks.size(), 40U);
      for (const auto& [stack, weight] : weightsByStack(piece)) {
        sums[stack] += weight;
      }
    };
    EXPECT_FALSE(forEachPiece(ProfileSource(profile), {}, true, take, seed));
    EXPECT_EQ(sums, weightsByStack(profile));
  }
}

TEST(AnExportInPieces, ReadsAsTheMergedOneDoes) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const auto profile = profileOfHours(seed);
    const UnmergeableSource source(profile);
    for (const auto* format : {"folded", "pprof"}) {
      Parameters question{{"format", format}};
      if (seed % 2 == 1) {
        question.add("focus", "f3");
      }
      const auto file = streamedDownload(source, question);
      EXPECT_NE(file.note.find("may repeat"), std::string::npos);
      EXPECT_EQ(weightsByStack(readBack(file)),
                weightsByStack(readBack(download(ProfileSource(profile), question))));
    }
  }
}

TEST(AnExportInPieces, TellsOfDamageThatItFindsOnTheWay) {
  UnmergeableSource source(profileOfHours(1));
  const auto file = streamedDownload(source, {{"format", "folded"}});
  EXPECT_FALSE(file.write([](std::string_view) {}));
  source.hasDamagedStacks = true;
  EXPECT_TRUE(file.write([](std::string_view) {}));
}

TEST(ACutTree, KeepsTheTotalOfEachCallThatItHas) {
  const auto totalsOf = [](const Profile& profile) {
    std::map<std::string, std::int64_t> totals;
    for (const auto& sample : profile.records.samples) {
      std::string text;
      for (const auto stack : profile.dictionary.path(sample.stack)) {
        totals[text.append(";").append(profile.dictionary.leaf(stack).name)] +=
            sample.weight.count();
      }
    }
    return totals;
  };
  const ProfileSource source(madeUpProfile(1, kMadeUpTime, 5000));
  const auto whole = excerptOfRange(source, {}, {}).excerpt.profile;
  const auto cut = excerptOfCutTree(source, {}, {.share = 0.05, .wholeUpTo = 0});
  EXPECT_EQ(cut.excerpt.profile.sampled(), whole.sampled());
  EXPECT_NE(cut.note.find("under 5% of the total may be in [small calls]"), std::string::npos);
  const auto all = totalsOf(whole);
  const auto kept = totalsOf(cut.excerpt.profile);
  EXPECT_LT(kept.size(), all.size() / 2);
  for (const auto& [call, total] : kept) {
    EXPECT_TRUE(call.ends_with(";[small calls]") || all.at(call) == total) << call;
  }
}

TEST(AnExportForAViewer, IsNotRefusedForTooManyStacks) {
  const UnmergeableSource source(profileOfHours(1));
  for (const auto* format : {"speedscope", "firefox", "callgrind", "svg"}) {
    const auto file = streamedDownload(source, {{"format", format}});
    EXPECT_NE(file.note.find("no lines or timeline"), std::string::npos);
    EXPECT_NE(file.bytes.find("md5"), std::string::npos);
    EXPECT_NE(file.bytes.find("[lost]"), std::string::npos);
  }
}

TEST(TheSizeOfAMerge, IsKnownBeforehand) {
  const auto profile = madeUpProfile(1, kMadeUpTime, 30'000);
  const ProfileSource source(profile);
  const std::size_t frames = profile.dictionary.stacks.size();
  EXPECT_TRUE(isTooMuchToMerge(source, {}, frames * 3 / 4));
  EXPECT_FALSE(isTooMuchToMerge(source, {}, frames * 4 / 3));
}

}  // namespace
}  // namespace hotframe
