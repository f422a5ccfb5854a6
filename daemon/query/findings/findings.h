// What is wrong in a range, and which releases ran in it.
#pragma once

#include "daemon/query/findings/answers.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// Both go by all the time of what is chosen, so `time`, `focus` and `ignore` do not apply.
FindingsAnswer findings(const Source& source, const Parameters& parameters);
ReleasesAnswer releases(const Source& source, const Parameters& parameters);

}  // namespace hotframe
