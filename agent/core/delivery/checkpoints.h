// Keeps in a ring's memory what the daemon needs to go on from where the collector was, should the
// process die.
#pragma once

#include "agent/core/delivery/span_context.h"
#include "agent/core/sampling/sample.h"

namespace hotframe::agent {

class Checkpoints {
 public:
  explicit Checkpoints(ring::Memory& memory) : memory_(memory) {}

  struct Progress {
    std::uint64_t position;
    ring::Amount sent;
    ring::Amount dropped;
    bool isPaused;
  };

  // Each event that the collector has followed, in order.
  void note(const ring::Event& event);
  // The stack of a wait that goes on. No frames: there is none.
  void noteDoze(const Ticks& sent, std::span<const Frame> frames);
  void write(const Progress& progress, const SpanContext& context) noexcept;

 private:
  ring::Memory& memory_;
  // The last event of each type that is still in force. Their order is that of a replay.
  std::array<std::string, static_cast<std::size_t>(ring::EventType::kSample)> inForce_;
  std::string doze_;
};

}  // namespace hotframe::agent
