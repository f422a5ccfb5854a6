// The questions that only the web page asks.
#pragma once

#include "daemon/query/asked_source.h"
#include "daemon/query/views/answers.h"

namespace hotframe {

// The whole call tree by function, from which the page makes every kind of flame graph.
FlameAnswer flame(const Source& source, const Parameters& parameters);
FlameDiff flameDiff(const AskedSource& source, const Parameters& parameters);

// Time by state, losses and requests, in equal steps.
ActivityAnswer activity(const Source& source, const Parameters& parameters);
// The requests of each host. Focus, ignore and time do not apply to them.
HostTotalsAnswer hostTotals(const Source& source, const Parameters& parameters);
// The services, routes and label values that there are to choose from.
ChoicesAnswer choices(const Source& source, const Parameters& parameters);

}  // namespace hotframe
