// Keeps the fuzz targets working without libFuzzer: each takes its seeds, and survives a fixed
// series of changes to them.
#include <gtest/gtest.h>

#include "tests/fuzz/fields.h"
#include "tests/fuzz/target.h"

namespace hotframe::fuzz {
namespace {

class FuzzTarget : public testing::TestWithParam<Target> {};

TEST_P(FuzzTarget, TakesItsSeedsAndSurvivesChangesToThem) {
  const Target& target = GetParam();
  const unsigned changes = target.name == "store" ? 5 : 100;
  std::minstd_rand random(1);
  const auto changeByte = [&](std::string& bytes) {
    const std::size_t at = random() % (bytes.size() + 1);
    bytes.replace(at, 1, 1, static_cast<char>(random()));
  };
  const Seeds seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    EXPECT_TRUE(target.run(seed)) << testing::PrintToString(seed);
    for (unsigned i = 1; i <= changes; ++i) {
      std::string input = seed;
      FieldMutator(static_cast<unsigned>(random()), changeByte).mutate(input);
      ASSERT_NO_THROW(target.run(input)) << testing::PrintToString(input);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, FuzzTarget, testing::ValuesIn(targets().begin(), targets().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace hotframe::fuzz
