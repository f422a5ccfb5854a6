// Makes of a dead process's rings the batches that its collector would have sent, so that they pass
// the same checks as any other. The request that a thread was in ends as killed.
#pragma once

#include <functional>
#include <vector>

#include "daemon/profile/units.h"
#include "proto/ring.h"

namespace hotframe {

namespace wire {
class Batch;
}

struct FunctionsCopy {
  std::vector<ring::FunctionEntry> entries;
  std::string texts;
};

// Nothing in it is to be trusted.
struct RingCopy {
  ring::Head head;
  ring::Checkpoint checkpoint;
  std::string events;  // the whole ring, or nothing if no event is left in it
  ring::OpenCalls calls;
  std::array<FunctionsCopy, 3>
      functions;  // those of samples, and two generations of those of calls
};

class RingReplay {
 public:
  // All that one process can make the daemon copy and write out, which bounds the time it takes.
  static constexpr std::size_t kMaxBytes = std::size_t{32} << 20;

  using Take = std::function<void(const wire::Batch&)>;

  // The process died within `interval` of its last tick, and before `now`.
  RingReplay(Take take, Duration interval, Time now)
      : take_(std::move(take)), interval_(interval), now_(now) {}

  // Throws ProtocolError.
  void add(std::uint32_t thread, const RingCopy& copy);

 private:
  class Thread;

  void spend(std::size_t bytes);

  const Take take_;
  const Duration interval_;
  const Time now_;
  std::size_t bytes_ = 0;
};

}  // namespace hotframe
