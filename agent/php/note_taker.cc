#include "agent/php/note_taker.h"

#include "agent/php/function_namer.h"

namespace hotframe::php {
namespace {

constexpr int kAttempts = 10;
// The survey takes cache lines that the thread then waits for, at its next call or return. An
// instant right after it would find the thread there too often. After a failed attempt it matters
// more that the stack has had no time to change.
constexpr agent::Nanos kSettle{600};

}  // namespace

NoteTaker::NoteTaker(Place place, const StackLocation& stack, EngineMemory::Range opcache)
    : place_(place),
      memory_(EngineMemory::Reader::kTicker, opcache, {addressOf(&stack.work), sizeof stack.work}),
      inPlace_(stack, memory_),
      copy_(stack, memory_) {}

// Only a note with a doubtful frame is taken again. Insisting that the thread has not moved
// meanwhile would pass over short functions and give their time to their callers.
template <typename Walk>
bool NoteTaker::walkUntilWhole(const Walk& walk) noexcept {
  if (place_ == Place::kOnTheThread) {
    memory_.refresh();
    return walk(inPlace_);
  }
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (copy_.take(attempt == 0 ? kSettle : agent::Nanos{}) && walk(copy_)) {
      return true;
    }
  }
  return false;
}

agent::NotedStack NoteTaker::noteTop(std::span<agent::NotedFrame> storage) noexcept {
  agent::NotedStack note;
  const bool whole = walkUntilWhole([&](auto& source) {
    std::size_t depth = 0;
    const WalkEnd end = walkFrames(source, [&](const agent::NotedFrame& frame) {
      storage[depth++] = frame;
      return depth < storage.size();
    });
    note = {storage.first(depth), end == WalkEnd::kRoot};
    return end != WalkEnd::kTorn;
  });
  // An empty note stands for the stack at the interrupt.
  return whole ? note : agent::NotedStack{};
}

agent::NotedStack NoteTaker::noteWholeStack() noexcept {
  std::span<agent::NotedFrame> frames;
  const bool whole = walkUntilWhole([&](auto& source) {
    frames = wholeStack_.walk(source);
    return frames.empty() || frames.back() != kGap || frames.size() > LiveChain::kLeafFrames;
  });
  // What a walk has found before a doubtful frame is true, and ends in a gap.
  if (!whole && frames.empty()) {
    return {{&kGap, 1}, true};
  }
  for (agent::NotedFrame& frame : frames) {
    if (frame.kind == kClosureFrame) {
      placeClosure(memory_, frame);
    }
  }
  return {frames, true};
}

}  // namespace hotframe::php
