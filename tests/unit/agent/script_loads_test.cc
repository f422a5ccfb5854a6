#include "agent/php/script_loads.h"

#include <gtest/gtest.h>

namespace hotframe::php {
namespace {

constexpr std::uintptr_t kMainScript = 0x7f0000001000;
constexpr std::uintptr_t kIncluded = kMainScript + 256;

void load(ScriptLoads& loads, std::uintptr_t script) {
  loads.compilerStarts();
  loads.loaded(script);
}

TEST(ScriptLoads, ASecondScriptAtOneAddressIsNotTakenForTheFirst) {
  ScriptLoads loads;
  load(loads, kMainScript);
  load(loads, kIncluded);
  const std::uint32_t noted = loads.era();
  EXPECT_FALSE(loads.mayHaveLoaded(kIncluded, noted));

  load(loads, kIncluded);
  EXPECT_TRUE(loads.mayHaveLoaded(kIncluded, noted));
  EXPECT_FALSE(loads.mayHaveLoaded(kIncluded, loads.era()));
}

TEST(ScriptLoads, AScriptThatStillRunsOutlastsAnyNumberOfIncludes) {
  ScriptLoads loads;
  load(loads, kMainScript);
  const std::uint32_t noted = loads.era();
  for (std::uintptr_t include = 0; include < 10'000; ++include) {
    load(loads, kIncluded + include % 8 * 256);
  }
  EXPECT_FALSE(loads.mayHaveLoaded(kMainScript, noted));
  EXPECT_TRUE(loads.mayHaveLoaded(kIncluded, noted));
}

}  // namespace
}  // namespace hotframe::php
