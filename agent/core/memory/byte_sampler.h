// Picks allocations in proportion to their size. It cuts the stream of allocated bytes into steps
// and draws one byte from each, which then stands for its whole step. That cannot fall in with a
// periodic program, and is less noisy than gaps of random length. Steps grow and shrink so that
// samples come at a steady pace, however fast the program allocates.
#pragma once

#include "agent/core/os/chance.h"
#include "agent/core/os/clock.h"

namespace hotframe::agent {

class ByteSampler {
 public:
  static constexpr std::int64_t kShortestStep = 8 << 10;
  static constexpr std::int64_t kLongestStep = 1 << 30;

  // `left` counts down the bytes before the next drawn one. The caller subtracts each allocation.
  ByteSampler(std::int64_t& left, std::uint64_t seed) noexcept : left_(left), chance_(seed) {
    restart();
  }

  // Once `left` is negative: the bytes that the last allocation stands for.
  std::uint64_t take() noexcept;

  // Adds time in which bytes were counted, and aims at one sample in one to four times `pace`.
  void pass(Nanos time, Nanos pace) noexcept;
  std::uint64_t samples() const noexcept { return samples_; }

 private:
  void restart() noexcept;
  std::int64_t draw() noexcept;

  std::int64_t& left_;
  Chance chance_;
  std::int64_t step_ = kShortestStep;
  std::int64_t stepOfDrawn_ = 0;
  std::int64_t restOfStep_ = 0;  // from the drawn byte on
  std::uint64_t samples_ = 0;
  // Since the step was last judged.
  std::uint64_t samplesBefore_ = 0;
  Nanos time_{};
};

}  // namespace hotframe::agent
