#include "agent/php/closure_places.h"

#include <algorithm>

#include "agent/php/frame_walk.h"
#include "agent/php/line_sharers.h"

namespace hotframe::php {
namespace {

// Opcache gives each run of a file a copy of its head, which is freed when it returns. Its opcodes
// and its name stay.
void placeScript(EngineMemory& memory, agent::NotedFrame& frame) {
  const auto code = memory.read<zend_op_array>(frame.function);
  if (code && code->type == ZEND_USER_FUNCTION && code->function_name == nullptr &&
      code->refcount == nullptr && opcodesOf(*code).holds(frame.position)) {
    frame = {frame.address, 0, frame.position, addressOf(code->filename), kPlacedScriptFrame};
  }
}

}  // namespace

void ClosurePlaces::place(EngineMemory& memory, std::span<agent::NotedFrame> frames) noexcept {
  for (agent::NotedFrame& frame : frames) {
    if (frame.kind == kScriptFrame) {
      placeScript(memory, frame);
    }
    if (frame.kind != kClosureFrame) {
      continue;
    }
    std::optional<Place> found = read(memory, frame);
    if (!found) {
      found = recall(frame, &frame == frames.data());
    }
    if (found) {
      frame.kind = kPlacedClosureFrame;
      frame.identity = found->file;
      frame.detail = found->line;
      frame.function = found->numberOnLine;
      frame.position = found->opcodes.holds(frame.position) ? frame.position : 0;
    }
  }
}

std::optional<ClosurePlaces::Place> ClosurePlaces::read(EngineMemory& memory,
                                                        const agent::NotedFrame& frame) noexcept {
  const auto code = memory.read<zend_op_array>(frame.function);
  if (!code || code->type != ZEND_USER_FUNCTION ||
      !(threadStandsStill_ || isNotedClosure(memory, frame, *code))) {
    return std::nullopt;
  }
  const Place place{opcodesOf(*code), runTimeCacheOf(memory, *code), addressOf(code->filename),
                    code->line_start, numberOnLine(*code)};
  auto* slot = std::ranges::find(seen_, place.opcodes, &Place::opcodes);
  if (slot != seen_.end() && *slot == place && place.line != 0) {
    return place;
  }
  if (!isWholeCopy(memory, frame.function, *code) || !isAnonymous(memory, *code)) {
    return std::nullopt;
  }
  // Code from opcache has no reference count.
  if (code->refcount == nullptr) {
    (slot != seen_.end() ? *slot : seen_[replaced_++ % seen_.size()]) = place;
  }
  return place;
}

// Until it makes a call, a frame may have the opline of another function.
std::optional<ClosurePlaces::Place> ClosurePlaces::recall(const agent::NotedFrame& frame,
                                                          bool leaf) const noexcept {
  const auto* known = std::ranges::find_if(seen_, [&](const Place& place) {
    return place.opcodes.holds(frame.position) && (!leaf || place.runTimeCache == frame.identity);
  });
  return known == seen_.end() ? std::nullopt : std::optional(*known);
}

}  // namespace hotframe::php
