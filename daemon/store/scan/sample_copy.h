// Keeps of one piece's samples what a grouping keeps apart, by the piece's own ids.
#pragma once

#include "daemon/profile/projections/projection.h"
#include "daemon/profile/tally.h"
#include "daemon/store/source.h"

namespace hotframe {

class SampleCopy {
 public:
  // The sites' callers mean nothing.
  SampleCopy(Grouping grouping, const Dictionary& names, std::span<const Frame> sites)
      : grouping_(grouping), names_(names), sites_(sites) {}

  // As a Walk's.
  void add(Path path, std::size_t kept, Sample sample);

  const Stacks& stacks() const {
    return grouping_.innermost > 0 ? cut_.dictionary().stacks : whole_;
  }
  std::vector<Sample> takeSamples();

 private:
  StackId innermostOf(Path path);

  const Grouping grouping_;
  const Dictionary& names_;
  std::span<const Frame> sites_;
  Stacks whole_;
  std::vector<StackId> open_{StackId{}};
  Interner cut_;
  std::size_t depth_ = 0;
  StackId last_{};
  // By state. Neighbours often add up, which takes no look-up.
  std::array<std::optional<Sample>, kStateNames.size()> pending_;
  Tally tally_;
};

}  // namespace hotframe
