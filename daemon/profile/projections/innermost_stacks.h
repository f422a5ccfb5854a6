// The projection to the innermost frames of each stack: as many as hold two of the program's
// functions. Only functions with shifting names keep their lines, which help to tell them apart.
#pragma once

#include "daemon/profile/projections/projection.h"
#include "daemon/profile/tally.h"

namespace hotframe {

// What is kept apart beside those frames and the state.
struct InnermostDetail {
  bool opcodes = false;  // and tiers, in place of any lines
  // As a Grouping's.
  std::chrono::seconds step{};
  // If there is one, samples have the contexts that it makes of theirs. It leaves those as they
  // are.
  std::function<Context(const Context&)> contextOf;
};

class InnermostStacks : public Projection {
 public:
  explicit InnermostStacks(InnermostDetail detail) : detail_(std::move(detail)) {}

  // Only after the last walk.
  Profile take() { return {names().take(), samples_.take()}; }

  std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t frames) override;
  bool wantsContexts() const override { return detail_.contextOf != nullptr; }
  Needs needs() const override { return {.onlyInnermost = !detail_.opcodes, .effort = 2.5}; }
  std::size_t bytes() const override { return Projection::bytes() + samples_.bytes(); }

 protected:
  // Gets the sums of each walk.
  virtual void add(const Sample& sample) { samples_.add(sample); }

 private:
  class InnermostWalk;

  const InnermostDetail detail_;
  std::vector<ContextId> contexts_;  // what each becomes
  std::vector<bool> hasLines_;       // by function
  Tally samples_;
};

}  // namespace hotframe
