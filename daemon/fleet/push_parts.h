// Makes of a segment the profiles that are pushed: one for each service, measure and 15 seconds.
#pragma once

#include "daemon/formats/excerpt.h"

namespace hotframe {

// They have only the names that they use. Lost weight is the stack "[lost]", and the time of a kept
// request that has a trace has the labels of that. With `joinsMemory`, a profile of allocated bytes
// has their blocks too.
std::vector<Excerpt> pushedProfilesOf(Profile segment, bool joinsMemory);

// Each has half of the samples.
std::array<Excerpt, 2> halvesOf(const Excerpt& whole);

}  // namespace hotframe
