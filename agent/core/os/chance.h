// Random numbers for deciding what is sampled. They take nothing from the application's generators.
#pragma once

#include <cstdint>

namespace hotframe::agent {

class Chance {
 public:
  explicit Chance(std::uint64_t seed) noexcept : state_(seed) {}

  // SplitMix64.
  std::uint64_t bits() noexcept {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }
  // From 0 to just under 1.
  double fraction() noexcept { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  // From 0 to just under a positive bound.
  std::int64_t below(std::int64_t bound) noexcept {
    return static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(bound));
  }
  // Up or down, so that it is right on average.
  std::uint64_t rounded(double amount) noexcept {
    return static_cast<std::uint64_t>(amount + fraction());
  }

 private:
  std::uint64_t state_;
};

}  // namespace hotframe::agent
