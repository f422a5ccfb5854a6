// What a sample is made of, between the interpreter and the encoder.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "agent/core/os/clock.h"
#include "proto/ring.h"

namespace hotframe::agent {

// These three are numbered as in agent.proto.
enum class ThreadState : std::uint8_t { kCpu, kBlocked, kRunnable };
enum class FunctionKind : std::uint8_t { kUser, kInternal, kScript, kMarker };
enum class LossCause : std::uint8_t { kBufferFull = 1, kNoDaemon, kNotesFull, kLateTick };
inline constexpr std::array kLossCauses{LossCause::kBufferFull, LossCause::kNoDaemon,
                                        LossCause::kNotesFull, LossCause::kLateTick};

// Paths are absolute here, also inside names. The collector makes them relative.
struct FunctionText {
  FunctionKind kind = FunctionKind::kMarker;
  std::string_view name{};
  std::string_view className{};
  std::string_view file{};
  std::uint32_t firstLine = 0;
};

// Counts from 1 in the FunctionSink that gave it out.
enum class FunctionId : std::uint16_t { kNone };

struct Frame {
  FunctionId function;
  std::uint32_t line;  // 0 if unknown
};

// Leaf first.
struct Stack {
  std::array<Frame, wire::kMaxStackDepth> storage;
  std::size_t depth = 0;
  std::string_view opcode;  // the leaf's; may be empty

  std::span<const Frame> frames() const { return {storage.data(), depth}; }
  bool complete() const {
    return std::ranges::find(frames(), FunctionId::kNone, &Frame::function) == frames().end();
  }
};

// From so many intervals on, a span's computing or its waiting is made to equal its clock.
inline constexpr Nanos::rep kCalibratedFrom = 3;

// One or more ticks that found a thread in the same place and state.
struct Ticks {
  Instant first;
  Nanos weight;
  std::uint64_t request;
  std::uint32_t count;
  ThreadState state;
  // Counts the thread's changes of span and of labels, since a note can be read after the next one.
  std::uint32_t epoch = 0;
  std::uintptr_t address = 0;   // the program counter, in a native sample
  ring::SpanClocks clocks{};    // at the last of them
  std::uint64_t heapBytes = 0;  // in use, or 0 if that is much as at the last note
  Instant heapTime{};           // which may be later than all that these ticks stand for
};

inline ring::SampleHead headOf(const Ticks& ticks) {
  return {ticks.first,
          ticks.weight,
          ticks.request,
          ticks.address,
          ticks.count,
          ticks.epoch,
          static_cast<std::uint64_t>(ticks.state),
          ticks.clocks};
}

inline ring::ReadingHead heapSizeOf(const Ticks& ticks) {
  return {ring::Reading::kHeapSize, 1, ticks.heapBytes, 0, ticks.heapTime};
}

inline Ticks ticksOf(const ring::SampleHead& head) {
  return {head.first,
          head.weight,
          head.span,
          head.ticks,
          static_cast<ThreadState>(head.state),
          head.epoch,
          static_cast<std::uintptr_t>(head.address),
          head.clocks};
}

using PackedFrames = std::array<char, wire::kMaxStackDepth * ring::kMaxFrameBytes>;

inline std::string_view pack(std::span<const Frame> frames, PackedFrames& storage) noexcept {
  char* end = storage.data();
  for (const Frame& frame :
       frames.first(std::min<std::size_t>(frames.size(), wire::kMaxStackDepth))) {
    end = ring::writeFrame(static_cast<std::uint16_t>(frame.function), frame.line, end);
  }
  return {storage.data(), end};
}

}  // namespace hotframe::agent
