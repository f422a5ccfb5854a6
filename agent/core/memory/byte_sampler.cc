#include "agent/core/memory/byte_sampler.h"

#include <algorithm>

namespace hotframe::agent {

// Returns the place of the drawn byte in the next step.
std::int64_t ByteSampler::draw() noexcept {
  const auto place = static_cast<std::int64_t>(chance_.fraction() * static_cast<double>(step_));
  stepOfDrawn_ = step_;
  restOfStep_ = step_ - place;
  return place;
}

void ByteSampler::restart() noexcept { left_ = draw(); }

std::uint64_t ByteSampler::take() noexcept {
  ++samples_;
  std::int64_t bytes = 0;
  while (left_ < 0) {
    left_ += restOfStep_;
    const std::int64_t wholeSteps = std::max<std::int64_t>(-left_, 0) / step_ * step_;
    bytes += stepOfDrawn_ + wholeSteps;
    left_ += wholeSteps + draw();
  }
  return bytes;
}

void ByteSampler::pass(Nanos time, Nanos pace) noexcept {
  constexpr std::int64_t kSamplesToJudge = 16;
  constexpr std::int64_t kGreatestChange = 16;
  time_ += time;
  const auto samples = static_cast<std::int64_t>(samples_ - samplesBefore_);
  if (samples < kSamplesToJudge && time_ < 4 * kSamplesToJudge * pace) {
    return;
  }
  const Nanos wanted = 2 * samples * pace;
  if (2 * time_ < wanted) {
    const std::int64_t factor =
        std::min<std::int64_t>(wanted / std::max(time_, Nanos(1)), kGreatestChange);
    step_ = std::min(step_ * factor, kLongestStep);
  } else if (time_ > 2 * wanted && step_ > kShortestStep) {
    const std::int64_t factor =
        std::min<std::int64_t>(time_ / std::max(wanted, Nanos(1)), kGreatestChange);
    step_ = std::max(step_ / factor, kShortestStep);
    // Or a program that has calmed down could take hours to end its step.
    if (samples == 0) {
      restart();
    }
  }
  samplesBefore_ = samples_;
  time_ = {};
}

}  // namespace hotframe::agent
