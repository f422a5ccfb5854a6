#include "agent/core/sampling/event_ring.h"

#include <algorithm>

namespace hotframe::agent {

bool EventRing::hasRoom(std::size_t size) noexcept {
  const Position needed = head_.load(std::memory_order_relaxed) + size;
  if (needed - knownTail_ > kBytes) {
    knownTail_ = tail_.load(std::memory_order_acquire);
  }
  return needed - knownTail_ <= kBytes;
}

bool EventRing::halfFull() noexcept { return !hasRoom(kBytes / 2); }

bool EventRing::put(EventType type, std::initializer_list<std::string_view> parts) noexcept {
  Header header{type, {}};
  std::size_t size = sizeof header;
  std::size_t index = 0;
  for (const std::string_view part : parts) {
    header.sizes[index++] = static_cast<std::uint16_t>(part.size());
    size += part.size();
  }
  if (size > kMaxEventBytes || !hasRoom(size)) {
    return false;
  }
  const Position head = head_.load(std::memory_order_relaxed);
  char* out = std::copy_n(bytesOf(header).data(), sizeof header, &bytes_[head % kBytes]);
  for (const std::string_view part : parts) {
    out = std::copy_n(part.data(), part.size(), out);
  }
  head_.store(head + size, std::memory_order_release);
  return true;
}

EventRing::Event EventRing::at(Position position) const noexcept {
  const char* start = &bytes_[position % kBytes];
  const auto header = fromBytes<Header>({start, sizeof(Header)});
  Event event{header.type, {}, 0};
  std::size_t size = sizeof header;
  for (std::size_t i = 0; i < kMaxParts; ++i) {
    event.parts[i] = {start + size, header.sizes[i]};
    size += header.sizes[i];
  }
  event.next = position + size;
  return event;
}

}  // namespace hotframe::agent
