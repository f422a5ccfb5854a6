// The samples of one agent's unfinished requests. Only when a request ends is it known whether it
// was slow enough to keep.
#pragma once

#include <map>

#include "daemon/profile/interner.h"

namespace hotframe {

// False, doing nothing, unless the last step has the same stack and state.
bool extendLastStep(std::vector<Step>& steps, const Step& step);

class Timelines {
 public:
  static constexpr std::size_t kMaxSteps = 32'768;           // of one request
  static constexpr std::size_t kMaxSharedSteps = 2'000'000;  // of one user's agents
  static constexpr std::size_t kMaxRequests = 512;

  explicit Timelines(std::size_t& sharedSteps) : sharedSteps_(sharedSteps) {}
  Timelines(const Timelines&) = delete;
  ~Timelines();

  // Past a limit, the step's weight counts as omitted.
  void add(std::uint64_t request, const Step& step);
  // Moves that request's timeline into `ended`.
  void finish(std::uint64_t request, Request& ended);
  // A request whose report was lost never finishes, so the idlest go when there are too many.
  void dropAbandoned();
  void rewrite(Importer& importer);

 private:
  struct Timeline {
    std::vector<Step> steps;
    Duration omitted{};
    std::uint64_t lastUse = 0;
  };

  std::map<std::uint64_t, Timeline> timelines_;
  std::size_t& sharedSteps_;
  std::uint64_t uses_ = 0;
};

}  // namespace hotframe
