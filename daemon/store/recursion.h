// Which frames add to the total time of a function, so that recursion counts once.
#pragma once

#include "daemon/profile/dictionary.h"

namespace hotframe {

// For each function, the first one with its identity.
std::vector<FunctionId> namesakesOf(const Table<FunctionId, Function>& functions);

// For each stack, whether its leaf's function is not also among its callers. Only such frames add
// to a total.
std::vector<bool> outermostCalls(const Stacks& stacks, const std::vector<FunctionId>& namesakes);

}  // namespace hotframe
