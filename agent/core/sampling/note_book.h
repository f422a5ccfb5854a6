// Holds one thread's notes from the tick until their stack is read. Nobody waits long for its lock,
// except the sampled thread when it ends. If the lock is taken, the ticker adds its tick to the
// next one, and a reader leaves the notes to whoever holds it.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>

#include "agent/core/os/pages.h"
#include "agent/core/sampling/interpreter.h"

namespace hotframe::agent {

class NoteBook {
 public:
  static constexpr std::size_t kMaxNotes = 512;
  static constexpr std::size_t kMaxFrames = 16384;

  struct Note {
    Ticks ticks;
    std::uint16_t firstFrame;
    std::uint16_t depth;
    bool reachesRoot;
    std::uint32_t era;
  };

  // The weight of all notes is kept up to date there.
  explicit NoteBook(Nanos::rep& weight) : weight_(weight) {}

  // Any thread, without the lock.
  bool empty() const noexcept { return count_.load(std::memory_order_relaxed) == 0; }

  bool try_lock() noexcept { return !locked_.exchange(true, std::memory_order_acquire); }
  void unlock() noexcept { locked_.store(false, std::memory_order_release); }
  // It is held for microseconds, so this gives up after some hundred.
  std::unique_lock<NoteBook> lockPatiently() noexcept;

  // The rest needs the lock.

  // Merges with the latest notes where it can. False if the book is full.
  bool add(const Ticks& ticks, NotedStack stack) noexcept;
  bool crowded() const noexcept;
  std::span<const Note> notes() const noexcept {
    return notes_.all().first(count_.load(std::memory_order_relaxed));
  }
  NotedStack stackOf(const Note& note) const noexcept {
    return {frames_.all().subspan(note.firstFrame, note.depth), note.reachesRoot, note.era};
  }
  void clear() noexcept;

 private:
  std::atomic<bool> locked_ = false;
  std::atomic<std::uint16_t> count_ = 0;
  std::uint16_t framesUsed_ = 0;
  Nanos::rep& weight_;
  Pages<Note, kMaxNotes> notes_;
  Pages<NotedFrame, kMaxFrames> frames_;
};

}  // namespace hotframe::agent
