// The samples of one agent's unfinished requests. Only when a request ends is it known whether it
// was slow enough to keep.
#pragma once

#include "daemon/ingest/spans/unfinished.h"
#include "daemon/profile/interner.h"

namespace hotframe {

// False, doing nothing, unless the last step has the same stack and state.
bool extendLastStep(std::vector<Step>& steps, const Step& step);

struct StepsSoFar {
  std::vector<Step> steps;
  Duration omitted{};

  std::size_t size() const { return steps.size(); }
};

class Timelines : public Unfinished<StepsSoFar> {
 public:
  static constexpr std::size_t kMaxSteps = 32'768;  // of one request

  using Unfinished::Unfinished;

  // Past a limit, the step's weight counts as omitted.
  void add(std::uint64_t request, const Step& step);
  // Moves that request's timeline into `ended`.
  void finish(std::uint64_t request, Request& ended);
  void rewrite(Importer& importer);
};

}  // namespace hotframe
