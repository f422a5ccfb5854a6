#include "agent/php/note_taker.h"

namespace hotframe::php {
namespace {

constexpr int kAttempts = 6;

}  // namespace

// The thread makes a call every few dozen nanoseconds, which is what one cache miss takes. Reading
// the pointer to the top holds up its next call or return for about that long, so the frames that
// are asked for right then, all together, are nearly always those of the same instant.
std::uintptr_t NoteTaker::catchTop() noexcept {
  memory_.refresh();
  const std::uintptr_t top = stack_.top();
  const std::uintptr_t page = addressOf(loadRacy(stack_.globals.vm_stack));
  const std::uintptr_t used = addressOf(loadRacy(stack_.globals.vm_stack_top));
  const std::uintptr_t pageEnd = addressOf(loadRacy(stack_.globals.vm_stack_end));
  // A generator's frame is on the heap, and those that resumed it are not.
  prefetch(top, sizeof(zend_execute_data));
  memory_.snapshotFrames(page,
                         top >= page && top < pageEnd ? top + sizeof(zend_execute_data) : used);
  return top;
}

// Only a note that cannot be a stack is taken again. The first look slows the thread's calls for a
// while, so a second finds it in them too often.
agent::NotedStack NoteTaker::noteTop(std::span<agent::NotedFrame> storage) noexcept {
  for (int attempt = 1;; ++attempt) {
    std::size_t depth = 0;
    const auto take = [&](const agent::NotedFrame& frame) {
      storage[depth++] = frame;
      return depth < storage.size();
    };
    const WalkEnd end = walkFrames(memory_, stack_, catchTop(), take);
    if (end != WalkEnd::kTorn || attempt == kAttempts) {
      return {storage.first(depth), end == WalkEnd::kRoot};
    }
  }
}

agent::NotedStack NoteTaker::noteWholeStack() noexcept {
  std::span<agent::NotedFrame> frames;
  int attempt = 0;
  do {
    frames = wholeStack_.walk(memory_, stack_, catchTop());
  } while (++attempt < kAttempts && !frames.empty() && frames.back() == kGap);
  closures_.place(memory_, frames);
  return {frames, true};
}

}  // namespace hotframe::php
