// Adds up stack blocks without looking anything up. A decoded block's frames are depth first, with
// each one's callees in order, so two blocks merge as two sorted lists do.
#pragma once

#include "daemon/profile/profile.h"

namespace hotframe {

struct StackedSamples {
  Stacks stacks;
  std::vector<Sample> samples;

  std::size_t bytes() const {
    return stacks.size() * sizeof(Frame) + samples.size() * sizeof(Sample);
  }
};

class StackSum {
 public:
  // As `decodeStackBlock` gave it. Its times may have been changed.
  void add(StackedSamples block);
  // Merging takes as much again for a moment.
  std::size_t bytes() const;
  // Leaves it empty.
  StackedSamples take();

 private:
  void mergeLastTwo();

  // Each is a good deal smaller than the one before, so a frame is copied only a few times.
  std::vector<StackedSamples> parts_;
};

}  // namespace hotframe
