// The parts of "hotframe request" that tell of its errors and its memory.
#pragma once

#include "daemon/query/answers.h"

namespace hotframe {

// "+2.10MB", or nothing for 0.
std::string formatGrowth(double bytes);

// What it has failed of, and at the memory limit what was in its heap.
void printFailure(const TimelineAnswer& answer, bool all);
void printErrorsAndHeap(const TimelineAnswer& answer, bool all);

}  // namespace hotframe
