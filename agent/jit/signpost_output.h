// On macOS, shows each registration in Instruments as a point of interest, inside an interval that
// lasts as long as the handle.
#pragma once

#include <memory>

#include "agent/jit/output.h"

namespace hotframe::jit {

// Null on a system that has no signposts.
std::unique_ptr<Output> openSignposts();

}  // namespace hotframe::jit
