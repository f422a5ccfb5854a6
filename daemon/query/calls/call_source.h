// Reads the measures of calls from a source. It first finds out which there are, since another
// tool's file refuses a measure that it lacks, and most applications have only some.
#pragma once

#include "daemon/profile/calls.h"
#include "daemon/store/source.h"

namespace hotframe {

class CallSource {
 public:
  CallSource(const Source& source, Selector selector);

  // Of all measures, by context and without stacks.
  const Profile& totals() const { return totals_.profile; }
  // Of one measure, with nothing kept apart.
  Profile sumsOf(const Measure& measure) { return read(measure, {.histograms = false}); }
  // With only the samples whose stacks end in a call or an error.
  Profile stacksOf(const Measure& measure, bool byContext);
  bool partial() const { return totals_.partial; }

 private:
  Profile read(const Measure& measure, Grouping grouping);

  const Source& source_;
  Selector selector_;
  Selection totals_;
};

}  // namespace hotframe
