#include "agent/core/sampling/note_book.h"

#include <algorithm>
#include <thread>

namespace hotframe::agent {

std::unique_lock<NoteBook> NoteBook::lockPatiently() noexcept {
  for (int tries = 0; tries < 10; ++tries) {
    if (try_lock()) {
      return {*this, std::adopt_lock};
    }
    std::this_thread::sleep_for(std::chrono::microseconds(30));
  }
  return {};
}

bool NoteBook::add(const Ticks& ticks, NotedStack stack) noexcept {
  const std::size_t count = notes().size();
  Note note{ticks, framesUsed_, static_cast<std::uint16_t>(stack.frames.size()), stack.reachesRoot,
            stack.era};

  // One call can hold a note for each state, and a long one adds to them in turn.
  bool framesStored = false;
  for (std::size_t i = count; i-- > 0;) {
    Note& earlier = notes_[i];
    if (earlier.ticks.epoch != ticks.epoch || earlier.reachesRoot != stack.reachesRoot ||
        earlier.era != stack.era || !std::ranges::equal(stackOf(earlier).frames, stack.frames)) {
      break;
    }
    if (earlier.ticks.state == ticks.state && earlier.ticks.address == ticks.address &&
        ticks.heapBytes == 0) {
      earlier.ticks.weight += ticks.weight;
      earlier.ticks.count += ticks.count;
      earlier.ticks.clocks = ticks.clocks;
      weight_ += ticks.weight.count();
      return true;
    }
    note.firstFrame = earlier.firstFrame;
    framesStored = true;
  }

  if (count == kMaxNotes || (!framesStored && framesUsed_ + stack.frames.size() > kMaxFrames)) {
    return false;
  }
  if (!framesStored) {
    std::ranges::copy(stack.frames, frames_.all().begin() + framesUsed_);
    framesUsed_ += note.depth;
  }
  notes_[count] = note;
  weight_ += ticks.weight.count();
  count_.store(static_cast<std::uint16_t>(count + 1), std::memory_order_relaxed);
  return true;
}

bool NoteBook::crowded() const noexcept {
  return notes().size() > kMaxNotes / 2 || framesUsed_ > kMaxFrames / 2;
}

void NoteBook::clear() noexcept {
  count_.store(0, std::memory_order_relaxed);
  framesUsed_ = 0;
  weight_ = 0;
}

}  // namespace hotframe::agent
