// A fact is what is known about a request besides its time: why it failed, and how its memory grew.
// It is stored as a timeline step of no duration. The top of its stack is a marker, whose line
// number holds the size. So every store and every release keeps facts, and none mistakes them for
// time.
#pragma once

#include "daemon/profile/interner.h"

namespace hotframe {

struct Fact {
  // The first five are numbered as in agent.proto, which says what they mean. The last two are the
  // bytes in use at the request's end, less those at its start.
  enum class Kind : std::uint8_t {
    kFailure = 1,
    kHeapSize,
    kHeapGrowth,
    kDenied,
    kObjects,  // the line of its stack is their number
    kGrown,
    kShrunk
  };

  Kind kind;
  Time time;
  StackId stack{};
  std::uint64_t bytes = 0;  // stored in whole KiB, and a heap's size to within 1%
};

Fact growthAt(Time time, std::int64_t bytes);
Step stepOf(const Fact& fact, Interner& names);
std::optional<Fact> factOf(const Step& step, const Dictionary& dictionary);

// The same two of jobs, so that they add up by route. A web request frees all at its end.
Measure grownMeasure();
Measure shrunkMeasure();

}  // namespace hotframe
