// The calls of one agent's unfinished requests. When a request ends they become steps of its
// timeline, and show which calls it repeated.
#pragma once

#include <map>

#include "daemon/ingest/spans/unfinished.h"
#include "daemon/profile/interner.h"

namespace hotframe {

struct CallRun {
  StackId stack{};
  std::uint64_t calls = 0;  // 0 for the rest of an earlier call, such as reading its rows
  std::uint64_t errors = 0;
  Time start;
  Duration took{};
};

struct CallsSoFar {
  std::vector<CallRun> runs;
  std::map<StackId, CallRun> sums;
  std::vector<StackId> loops;

  std::size_t size() const { return runs.size() + sums.size() + loops.size(); }
};

class SpanCalls : public Unfinished<CallsSoFar> {
 public:
  // Of one request. Later runs are added up by their stacks, and further stacks are left out.
  static constexpr std::size_t kMaxRuns = 2048;
  static constexpr std::size_t kMaxStacks = 4096;

  using Unfinished::Unfinished;

  void add(std::uint64_t request, const CallRun& run, bool isInOrder);
  // The frame with the loop, and the marker of the call that it repeats.
  void addLoop(std::uint64_t request, StackId loop);
  // Adds to the steps, and returns samples of repeatedCallsMeasure without their context.
  std::vector<Sample> finish(std::uint64_t request, Request& ended, Interner& names);
  void rewrite(Importer& importer);
};

}  // namespace hotframe
