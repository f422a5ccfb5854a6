#include "agent/core/sampling/event_ring.h"

namespace hotframe::agent {

bool EventRing::hasRoom(std::size_t size) noexcept {
  const Position needed = head().load(std::memory_order_relaxed) + size;
  if (needed - knownTail_ > ring::kRingBytes) {
    knownTail_ = tail_.load(std::memory_order_acquire);
  }
  return needed - knownTail_ <= ring::kRingBytes;
}

bool EventRing::halfFull() noexcept { return !hasRoom(ring::kRingBytes / 2); }

bool EventRing::put(EventType type, std::initializer_list<std::string_view> parts) noexcept {
  const std::size_t size = ring::sizeOfEvent(parts);
  if (size > ring::kMaxEventBytes || !hasRoom(size)) {
    return false;
  }
  const Position start = head().load(std::memory_order_relaxed);
  ring::writeEvent(type, parts, &memory_.events[start % ring::kRingBytes]);
  head().store(start + size, std::memory_order_release);
  return true;
}

void EventRing::blankLastPart(Position position) noexcept {
  if (head().load(std::memory_order_relaxed) - position <= ring::kRingBytes) {
    const ring::Event event = at(position);
    for (const char& byte : event.parts.back()) {
      std::atomic_ref(const_cast<char&>(byte)).store(0, std::memory_order_release);
    }
  }
}

ring::Event EventRing::steadyCopy(const ring::Event& event, std::string& storage) {
  storage = event.whole.substr(0, event.whole.size() - event.parts.back().size());
  for (const char& byte : event.parts.back()) {
    storage += std::atomic_ref(const_cast<char&>(byte)).load(std::memory_order_acquire);
  }
  return ring::readEvent(storage).value_or(ring::Event{});
}

ring::Event EventRing::at(Position position) const noexcept {
  return ring::readEvent({&memory_.events[position % ring::kRingBytes], ring::kMaxEventBytes})
      .value_or(ring::Event{});
}

}  // namespace hotframe::agent
