// One function's time, line by line. The query itself is declared with the others, in queries.h.
#pragma once

#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// Chooses exactly the samples that `lines` adds up for this question. Throws NotFoundError unless
// one function fits.
Selector selectorOfLines(const Source& source, const Parameters& parameters);

}  // namespace hotframe
