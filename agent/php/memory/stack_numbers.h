// The numbers on the calling thread's PHP stack that may tell how far a loop has come: integers,
// the places of foreach loops, and those of open files.
#pragma once

#include <cstdint>
#include <span>

#include "agent/php/engine_memory.h"

namespace hotframe::php {

// One for each slot, from the outermost frame on, as far as there is room. Many slots are stale or
// belong to a frame's head, so any number may be meaningless.
std::span<const std::uint32_t> readStackNumbers(EngineMemory& memory,
                                                std::span<std::uint32_t> room) noexcept;

}  // namespace hotframe::php
