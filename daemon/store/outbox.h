// What a store has yet to send to one destination. Each destination has a cursor of its own in the
// journal, so one that is down holds up no other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/profile/units.h"

namespace hotframe {

// The cursor of forwarding to a central daemon. The name is stored.
inline constexpr const char* kForwardCursor = "forward";

// Sealed segments with their kept requests, oldest first. Each stands alone and says what it is.
struct Unsent {
  std::vector<std::string> segments;
  // The place of the last of them in the queue.
  std::uint64_t through = 0;
};

struct Backlog {
  std::uint64_t segments = 0;
  std::uint64_t bytes = 0;
  std::optional<Second> oldest;  // when it was stored
};

// Compaction leaves the queue alone. What retention takes from it is replaced by `not_forwarded`
// losses. Any thread may call it.
class Outbox {
 public:
  virtual ~Outbox() = default;

  // Durable, and off at first. What is stored while it is off is never queued. What was queued
  // before stays so.
  virtual void setQueueing(bool on) = 0;
  // The head of the queue: as much as fits in `maxBytes`, but one segment even if that does not.
  // From now on the destination may have these, so each keeps its identity whatever retention
  // does. No later segment is offered until they are out of the queue.
  virtual Unsent offer(std::size_t maxBytes) = 0;
  // False once another daemon may have been offered the same. The caller must then forget them.
  virtual bool stillOffers() const { return true; }
  // Durably takes everything up to this place out of the queue.
  virtual void acknowledge(std::uint64_t through) = 0;
  // The same for what the other side will never accept, which is replaced by losses.
  virtual void abandon(std::uint64_t through) = 0;
  virtual Backlog backlog() const = 0;
};

}  // namespace hotframe
