#include <fcntl.h>
#include <gtest/gtest.h>

#include <fstream>

#include "daemon/formats/gzip.h"
#include "daemon/formats/pyroscope.h"
#include "daemon/formats/readers.h"
#include "daemon/query/exports/export.h"
#include "daemon/store/profile_source.h"
#include "tests/unit/agent/scratch_folder.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

// Too many samples, and too many bytes.
TEST(Scrape, OfABusyHostFitsPyroscopesLimitsAndKeepsItsTotalAndItsLargeCalls) {
  constexpr Second kNow{400'000h};
  for (const auto& [calls, nameBytes] : {std::pair(20'000, 0), {3000, 1000}}) {
    Profile profile;
    auto& [names, records] = profile;
    const auto context = names.contexts.add({"shop", "/cart"});
    const auto main = names.stacks.add({{}, names.functions.add({"main", "a.php"})});
    for (int i = 0; i <= calls; ++i) {
      const auto function = names.functions.add({std::string(nameBytes, 'f') + std::to_string(i)});
      records.samples.push_back(
          {kNow, context, names.stacks.add({main, function}), {}, {}, i == 0 ? 1000ms : 1ms, 1});
    }
    const auto file = streamedDownload(ProfileSource(profile), planScrape({}, kNow, 0s).question);
    const agent::ScratchFolder folder;
    const auto path = std::filesystem::path(folder.path()) / "profile.pb.gz";
    std::ofstream(path) << file.bytes;
    const auto bytes =
        readUnzipped(FileDescriptor(::open(path.c_str(), O_RDONLY)), pyroscope::kMaxBytes);
    const auto read = readPprof(bytes, {}).profile;
    EXPECT_EQ(read.sampled(), profile.sampled());
    ASSERT_EQ(read.records.samples.size(), 2U);
    for (const auto& sample : read.records.samples) {
      const bool isSmall = read.dictionary.leaf(sample.stack).name == "[small calls]";
      EXPECT_EQ(sample.weight, isSmall ? 1ms * calls : 1000ms);
      EXPECT_EQ(read.dictionary.contexts[sample.context].route, "/cart");
    }
  }
}

}  // namespace
}  // namespace hotframe
