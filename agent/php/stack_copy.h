// A PHP thread's stack as it was at one instant, for a reader on another core.
//
// Reading a frame can take longer than the thread needs to return and make another call, so a plain
// walk may join frames of different moments. Here the frames are read, then the pointer to the top
// frame, and then the frames again. One that is the same both times was so in between. The thread
// is free to move on, as a return leaves its frame intact.
//
// Frames near the top are copied in bulk, right before and after the pointer. The others are read
// by a walk beforehand, the survey, and again when they are asked for.
#pragma once

#include "agent/php/frame_walk.h"

namespace hotframe::php {

class StackCopy {
 public:
  StackCopy(const StackLocation& stack, EngineMemory& memory) : stack_(stack), memory_(memory) {}

  // False if it has to be taken again. `settle` is the time between the survey and the instant.
  bool take(agent::Nanos settle) noexcept;

  // These make it a source for walkFrames. A frame is null unless it is known to be the instant's.
  StackTop top() const noexcept { return top_; }
  const zend_execute_data* frame(std::uintptr_t address) noexcept;
  EngineMemory& memory() const noexcept { return memory_; }

 private:
  using Range = EngineMemory::Range;

  struct Call {
    std::uintptr_t address, function, caller;
    bool operator==(const Call&) const = default;
  };
  // A frame off the VM stack's page: a generator's, or one beneath a fiber. It comes and goes as
  // quickly as any, and its address is soon used again, so the next copies include it.
  struct Outlier {
    std::uintptr_t address = 0;
    std::uint64_t lastMet = 0;
  };
  struct Part {
    Range range;
    const char* before;
    const char* after;
  };

  // Frames deeper than this do not return in the time that a walk takes to get there.
  static constexpr std::size_t kCheckedDepth = 128;
  static constexpr std::size_t kOutliers = 7;
  static constexpr std::size_t kMaxParts = kOutliers + 2;

  static Call callAt(std::uintptr_t address, const zend_execute_data& frame) noexcept;
  void survey() noexcept;
  bool wasSurveyed(const Call& call) noexcept;
  void rememberIfOutlier(std::uintptr_t address) noexcept;
  void chooseParts() noexcept;
  bool copyParts() noexcept;

  const StackLocation stack_;
  EngineMemory& memory_;
  std::uint64_t copies_ = 0;
  std::array<Outlier, kOutliers> outliers_{};

  // Those of the latest copy.
  Range page_;
  StackTop top_{};
  std::size_t depthWalked_ = 0;
  std::span<const Call> surveyed_;  // beneath the last that was asked for
  std::span<Part> parts_;
  zend_execute_data late_{};
  std::array<Part, kMaxParts> partStorage_{};
  std::array<Call, kCheckedDepth + 32> surveyStorage_{};
  alignas(zend_execute_data) std::array<char, agent::GuardedReader::kMaxBytes> bytes_{};
};

}  // namespace hotframe::php
