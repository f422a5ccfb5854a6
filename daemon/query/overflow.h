// Says in an answer that names were stored as "[other]" for lack of room.
#pragma once

#include "daemon/store/source.h"

namespace hotframe {

// Empty unless some of what the selector's route or labels stand for may be under "[other]".
std::string explainOverflow(const Source& source, const Selector& selector);

}  // namespace hotframe
