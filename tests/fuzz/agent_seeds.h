// Connections as the agent's own encoders write them.
#pragma once

#include "tests/fuzz/target.h"

namespace hotframe::fuzz {

Seeds agentSeeds();

}  // namespace hotframe::fuzz
