// Registers code for another process over the agent socket, and waits until the daemon has it.
#pragma once

#include "daemon/symbols/code_table.h"

namespace hotframe {

// Returns how many older names the daemon dropped to make room. Throws if it refuses.
std::uint64_t sendCode(const std::string& socketPath, std::uint32_t pid,
                       std::span<const Code> code);

}  // namespace hotframe
