// Compares two sets of samples, and tells real changes from noise. intervals.h has the method.
#pragma once

#include "daemon/query/diff/answers.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// The names of the parameters that diff takes, the selector's included.
std::vector<std::string_view> diffParameters();

// Both sides from one source.
DiffAnswer diff(const Source& source, const Parameters& parameters);

// The same in two steps, for sides from different sources. The first takes a selector and `by`.
SideAnswer diffSide(const Source& source, const Parameters& parameters);
DiffAnswer compareSides(const SideAnswer& base, const SideAnswer& next,
                        const Parameters& parameters);

}  // namespace hotframe
