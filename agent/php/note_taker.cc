#include "agent/php/note_taker.h"

#include "agent/php/function_namer.h"

namespace hotframe::php {
namespace {

constexpr int kAttempts = 6;

// The thread makes a call every few dozen nanoseconds, which is what one cache miss takes. Asked
// for together, the frames around the top arrive as they were at about the same moment.
void prefetchFramesAround(std::uintptr_t top) {
  constexpr std::uintptr_t kCacheLine = 64;
  for (std::uintptr_t line = top - 12 * kCacheLine; line != top + 9 * kCacheLine;
       line += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(line));
  }
}

}  // namespace

// Only a note that cannot be a stack is taken again. Insisting that the thread has not moved
// meanwhile would pass over short functions and give their time to their callers.
agent::NotedStack NoteTaker::noteTop(std::span<agent::NotedFrame> storage) noexcept {
  for (int attempt = 1;; ++attempt) {
    memory_.refresh();
    prefetchFramesAround(addressOf(loadRacy(stack_.top)));
    std::size_t depth = 0;
    const auto take = [&](const agent::NotedFrame& frame) {
      storage[depth++] = frame;
      return depth < storage.size();
    };
    const WalkEnd end = walkFrames(memory_, stack_.work, addressOf(loadRacy(stack_.top)), take);
    if (end != WalkEnd::kTorn || attempt == kAttempts) {
      return {storage.first(depth), end == WalkEnd::kRoot};
    }
  }
}

agent::NotedStack NoteTaker::noteWholeStack() noexcept {
  std::span<agent::NotedFrame> frames;
  int attempt = 0;
  do {
    memory_.refresh();
    prefetchFramesAround(addressOf(loadRacy(stack_.top)));
    frames = wholeStack_.walk(memory_, stack_);
  } while (++attempt < kAttempts && !frames.empty() && frames.back() == kGap);

  for (agent::NotedFrame& frame : frames) {
    if (frame.kind == kClosureFrame) {
      placeClosure(memory_, frame);
    }
  }
  return {frames, true};
}

}  // namespace hotframe::php
