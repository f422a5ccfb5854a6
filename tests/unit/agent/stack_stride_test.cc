#include "agent/core/errors/stack_stride.h"

#include <gtest/gtest.h>

#include <array>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// Errors from two callers in turn, as in a loop, and bursts that time cuts off in mid-block.
TEST(StackStride, WeightsHaveNoBiasAndFewStacksAreTaken) {
  constexpr int kBursts = 2000;
  constexpr int kErrorsInABurst = 1000;
  std::minstd_rand random(1);
  StackStride stride;
  std::array<double, 2> weights{};
  int stacks = 0;
  for (int burst = 0; burst < kBursts; ++burst) {
    stride.age(Instant(10s * burst), random);
    for (int error = 0; error < kErrorsInABurst; ++error) {
      const std::uint32_t weight = stride.next(random);
      weights.at(error % 2) += weight;
      stacks += weight > 0 ? 1 : 0;
    }
  }
  for (const double weight : weights) {
    EXPECT_NEAR(weight / (kBursts * kErrorsInABurst), 0.5, 0.02);
  }
  EXPECT_LT(stacks, 8 * kBursts);
}

TEST(StackStride, AfterAQuietTimeEveryErrorHasAStackAgain) {
  std::minstd_rand random(1);
  StackStride stride;
  for (int error = 0; error < 1'000'000; ++error) {
    stride.next(random);
  }
  stride.age(Instant(10min), random);
  for (int error = 0; error < 10; ++error) {
    EXPECT_EQ(stride.next(random), 1U);
  }
}

}  // namespace
}  // namespace hotframe::agent
