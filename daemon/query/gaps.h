// Adds notes to an answer about missing data that its own lost time does not show.
#pragma once

#include "daemon/store/source.h"

namespace hotframe {

// Says so if a daemon was away in the selector's range, or if the selector names a route and
// something was lost whose route is not known. Otherwise empty.
std::string explainGaps(const Source& source, const Selector& selector);

}  // namespace hotframe
