// The monitor's bounded buffer: events from one sampled thread to the collector, in order.
// Neither side locks, so a collector that loses its core cannot hold up the application.
#pragma once

#include <atomic>

#include "proto/ring.h"

namespace hotframe::agent {

using ring::bytesOf;
using ring::EventType;
using ring::fromBytes;

class EventRing {
 public:
  // Counts bytes since the ring was made, and so never wraps.
  using Position = std::uint64_t;

  explicit EventRing(ring::Memory& memory) : memory_(memory) {}

  // The sampled thread. False if the event does not fit.
  bool put(EventType type, std::initializer_list<std::string_view> parts) noexcept;
  bool halfFull() noexcept;
  bool isReleasedUpTo(Position position) const noexcept {
    return tail_.load(std::memory_order_acquire) >= position;
  }
  // Overwrites with zeros the last part of an event that it has put, if that is still there.
  void blankLastPart(Position position) noexcept;

  // The collector. An event is valid until it is released.
  Position end() const noexcept { return head().load(std::memory_order_acquire); }
  ring::Event at(Position position) const noexcept;
  // For an event that may be blanked meanwhile. If it was, `end` has all that was put before.
  static ring::Event steadyCopy(const ring::Event& event, std::string& storage);
  void releaseUpTo(Position position) noexcept { tail_.store(position, std::memory_order_release); }

 private:
  std::atomic_ref<Position> head() const noexcept { return std::atomic_ref(memory_.head.end); }
  // The producer goes by its last look at the tail for as long as that leaves room.
  bool hasRoom(std::size_t size) noexcept;

  ring::Memory& memory_;
  Position knownTail_ = 0;
  alignas(64) std::atomic<Position> tail_ = 0;
};

}  // namespace hotframe::agent
