// The numbers in reach of the calling thread's PHP stack that may tell how far a loop has come:
// integers, the places of foreach loops and open files, and the sizes of arrays, strings and the
// heap.
#pragma once

#include <cstdint>
#include <span>

#include "agent/core/memory/loop_pace.h"
#include "agent/php/memory/stale_values.h"

namespace hotframe::php {

// First those on the stack itself. Then, up to `lastPlace`, those in its objects and small arrays,
// the nearer ones first. Many slots are stale or belong to a frame's head, so any number may be
// meaningless.
std::span<const agent::LoopPace::Number> readStackNumbers(StaleValues values,
                                                          std::span<agent::LoopPace::Number> room,
                                                          std::uint32_t lastPlace) noexcept;

}  // namespace hotframe::php
