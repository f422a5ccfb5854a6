// The monitor's bounded buffer: events from one sampled thread to the collector, in order.
// Neither side locks, so a collector that loses its core cannot hold up the application.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string_view>

#include "agent/core/os/pages.h"
#include "agent/core/sampling/events.h"

namespace hotframe::agent {

template <typename T>
std::string_view bytesOf(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T fromBytes(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

class EventRing {
 public:
  static constexpr std::size_t kBytes = std::size_t{512} * 1024;
  static constexpr std::size_t kMaxParts = 5;

  // Counts bytes since the ring was made, and so never wraps.
  using Position = std::uint64_t;

  // Valid until it is released.
  struct Event {
    EventType type;
    std::array<std::string_view, kMaxParts> parts;
    Position next;
  };

  // The sampled thread. False if the event does not fit.
  bool put(EventType type, std::initializer_list<std::string_view> parts) noexcept;
  bool halfFull() noexcept;

  // The collector.
  Position oldest() const noexcept { return tail_.load(std::memory_order_relaxed); }
  Position end() const noexcept { return head_.load(std::memory_order_acquire); }
  Event at(Position position) const noexcept;
  void releaseUpTo(Position position) noexcept { tail_.store(position, std::memory_order_release); }

 private:
  struct Header {
    EventType type;
    std::array<std::uint16_t, kMaxParts> sizes;
  };

  // The producer goes by its last look at the tail for as long as that leaves room.
  bool hasRoom(std::size_t size) noexcept;

  // An event never wraps. One that starts near the end runs on into the spare room behind it,
  // while its size still counts against the start of the ring.
  static constexpr std::size_t kMaxEventBytes = std::size_t{64} * 1024;
  Pages<char, kBytes + kMaxEventBytes> bytes_;
  std::atomic<Position> head_ = 0;
  Position knownTail_ = 0;
  alignas(64) std::atomic<Position> tail_ = 0;
};

}  // namespace hotframe::agent
