// How the time is stored in which a host's daemon was not running. Each piece is a loss whose time
// is its start and whose weight is its length. These have a measure of their own, so they are not
// added to the lost time.
#pragma once

#include "daemon/profile/measure.h"

namespace hotframe {

// Of a longer one, only the end is recorded.
inline constexpr std::chrono::days kLongestAbsence{14};

// No agent can declare a measure of this name.
inline Measure absenceMeasure() { return {"[absence]"}; }

// A piece ends with its minute, or with its hour if that was long over when it was recorded.
inline Second endOfAbsencePiece(Second start, Second now) {
  using namespace std::chrono;
  return start < now - hours(2) ? Second(floor<hours>(start) + hours(1))
                                : Second(floor<minutes>(start) + minutes(1));
}

// So a piece that reaches `time` begins no earlier than this.
inline Second startOfAbsencePieces(Second time, Second now) {
  using namespace std::chrono;
  return time < now - hours(1) ? Second(floor<hours>(time)) : Second(floor<minutes>(time));
}

}  // namespace hotframe
