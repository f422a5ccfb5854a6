// The piece of work by which the machine's speed is measured.
#pragma once

namespace hotframe {

// Does the work on the caller's core, which takes about 40 us, and returns its turns per
// nanosecond. Stored speeds are in this unit, so the work must never change.
double timeFixedWork();

}  // namespace hotframe
