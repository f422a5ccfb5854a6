// A projection that waits for a reader as it goes. A query's time limit does not apply to it, so it
// has to end the walk itself, by throwing, if its reader stalls.
#pragma once

#include "daemon/profile/projections/projection.h"

namespace hotframe {

class PacedProjection : public Projection {};

}  // namespace hotframe
