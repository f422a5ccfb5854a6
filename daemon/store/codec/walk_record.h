// Keeps a walk's paths and weights, to go through those of some contexts again.
#pragma once

#include "daemon/profile/projections/projection.h"

namespace hotframe {

class WalkRecord final : public Walk {
 public:
  void add(Path path, std::size_t kept, const Sample& sample) override {
    steps_.push_back({static_cast<std::uint32_t>(kept), static_cast<std::uint32_t>(path.size()),
                      sample.context, sample.weight});
    sites_.insert(sites_.end(), path.begin() + kept, path.end());
  }
  void end() override {}
  void merge() override {}

  void replay(const std::vector<bool>& contexts, Walk& walk) const {
    PathTracker tracker;
    auto site = sites_.begin();
    for (const auto& step : steps_) {
      tracker.leaveTo(step.kept);
      for (auto depth = step.kept; depth < step.depth; ++depth) {
        tracker.enter(depth, *site++);
      }
      if (contexts[indexOf(step.context)]) {
        walk.add(tracker.path(), tracker.takeKept(), {.weight = step.weight});
      }
    }
  }

 private:
  struct Visit {
    std::uint32_t kept = 0;
    std::uint32_t depth = 0;
    ContextId context{};
    Amount weight;
  };

  std::vector<Visit> steps_;
  std::vector<std::uint32_t> sites_;  // what each step adds to the path
};

}  // namespace hotframe
