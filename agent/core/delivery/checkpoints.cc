#include "agent/core/delivery/checkpoints.h"

#include <atomic>

namespace hotframe::agent {

void Checkpoints::note(const ring::Event& event) {
  const auto index = static_cast<std::size_t>(event.type);
  if (index < inForce_.size()) {
    inForce_[index] = event.whole;
  }
  if (event.type == ring::EventType::kBegin) {
    for (std::size_t later = index + 1; later < inForce_.size(); ++later) {
      inForce_[later].clear();
    }
  }
  if (event.type == ring::EventType::kRoute) {
    std::string& begin = inForce_[static_cast<std::size_t>(ring::EventType::kBegin)];
    const std::size_t path = ring::readEvent(begin).value_or(ring::Event{}).parts.back().size();
    begin.replace(begin.size() - path, path, path, '\0');
  }
}

void Checkpoints::noteDoze(const Ticks& sent, std::span<const Frame> frames) {
  doze_.clear();
  if (!frames.empty()) {
    PackedFrames packed;
    const ring::SampleHead head = headOf(sent);
    const auto parts = {ring::bytesOf(head), std::string_view(), pack(frames, packed)};
    doze_.resize(ring::sizeOfEvent(parts));
    ring::writeEvent(ring::EventType::kSample, parts, doze_.data());
  }
}

void Checkpoints::write(const Progress& progress, const SpanContext& context) noexcept {
  const std::atomic_ref current(memory_.head.checkpoint);
  const std::uint32_t next = 1 - current.load(std::memory_order_relaxed);
  ring::Checkpoint& checkpoint = memory_.checkpoints[next];
  checkpoint.position = progress.position;
  checkpoint.sent = progress.sent;
  checkpoint.dropped = progress.dropped;
  checkpoint.time = Clock::now();
  checkpoint.timeOfDay = readClock(CLOCK_REALTIME);
  checkpoint.isPaused = progress.isPaused ? 1 : 0;

  // The limits on paths, labels and settings leave room for all of them.
  std::size_t size = 0;
  const auto root = {context.root().prefix(), context.root().release(), context.script(),
                     context.service()};
  if (ring::sizeOfEvent(root) <= checkpoint.state.size()) {
    ring::writeEvent(ring::EventType::kRoot, root, checkpoint.state.data());
    size = ring::sizeOfEvent(root);
  }
  for (const std::string& event : inForce_) {
    size += event.copy(checkpoint.state.data() + size, checkpoint.state.size() - size);
  }
  size += doze_.copy(checkpoint.state.data() + size, checkpoint.state.size() - size);
  checkpoint.stateBytes = static_cast<std::uint32_t>(size);
  current.store(next, std::memory_order_release);
}

}  // namespace hotframe::agent
