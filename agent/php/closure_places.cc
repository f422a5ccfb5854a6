#include "agent/php/closure_places.h"

#include <algorithm>

#include "agent/php/frame_walk.h"

namespace hotframe::php {

void ClosurePlaces::place(EngineMemory& memory, std::span<agent::NotedFrame> frames) noexcept {
  for (agent::NotedFrame& frame : frames) {
    if (frame.kind != kClosureFrame) {
      continue;
    }
    if (const std::optional<Place> found = find(memory, frame, &frame == frames.data())) {
      frame.kind = kPlacedClosureFrame;
      frame.identity = found->file;
      frame.detail = found->line;
      frame.position = found->opcodes.holds(frame.position) ? frame.position : 0;
    }
  }
}

std::optional<ClosurePlaces::Place> ClosurePlaces::find(EngineMemory& memory,
                                                        const agent::NotedFrame& frame,
                                                        bool leaf) noexcept {
  const auto code = memory.read<zend_op_array>(frame.function);
  if (!code || code->type != ZEND_USER_FUNCTION || !isAnonymous(*code) ||
      !isNotedClosure(memory, frame, *code)) {
    // Until it makes a call, a frame may have the opline of another function.
    const auto* known = std::ranges::find_if(seen_, [&](const Place& place) {
      return place.opcodes.holds(frame.position) && (!leaf || place.runTimeCache == frame.identity);
    });
    return known == seen_.end() ? std::nullopt : std::optional(*known);
  }

  const Place place{opcodesOf(*code), runTimeCacheOf(memory, *code), addressOf(code->filename),
                    code->line_start};
  // Code from opcache has no reference count.
  if (code->refcount == nullptr) {
    auto* slot = std::ranges::find(seen_, place.opcodes.start,
                                   [](const Place& other) { return other.opcodes.start; });
    (slot != seen_.end() ? *slot : seen_[replaced_++ % seen_.size()]) = place;
  }
  return place;
}

}  // namespace hotframe::php
