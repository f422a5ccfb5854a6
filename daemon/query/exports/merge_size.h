// Tells whether a selection's stacks can be merged, in far less time and memory than that takes.
#pragma once

#include "daemon/store/source.h"

namespace hotframe {

// True if they would come to more than about that many frames, or if merging would have to look up
// eight times as many.
bool isTooMuchToMerge(const Source& source, const Selector& selector, std::size_t frames);

}  // namespace hotframe
