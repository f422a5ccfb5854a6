// Makes one thread's samples add up to its clocks.
//
// Computing and waiting are sampled apart, and each sum is only an estimate. But a span's clocks
// tell both exactly, so the samples that are sent together are scaled to what the clocks have
// gained. Giving each sample the time since the one before would be simpler, but takes from short
// waits and bursts and gives to long ones.
//
// A span with too little of a kind to be sure of a sample keeps its estimate. That is scaled by how
// far such estimates have been off of late, as they are where a crowded core hides a thread from
// ticks.
#pragma once

#include <array>
#include <vector>

#include "agent/core/os/chance.h"
#include "agent/core/sampling/sample.h"

namespace hotframe::agent {

class Calibration {
 public:
  // Time that the end of a span, or a long stretch without samples, has left over.
  struct Rest {
    Ticks ticks;
    // Those of its last sample of that kind. Empty if there is none.
    std::span<const Frame> frames;
  };

  void beginSpan(std::uint64_t span);
  // Samples of the span that are yet to be weighed, in order, and the clocks at its end.
  void expect(const Ticks& ticks);
  void expect(const ring::SpanClocks& clocks) { clocks_ = clocks; }
  // For all that has been expected since the last plan. It may be called before those are through.
  void plan(Nanos interval);

  // In whole intervals, and perhaps none.
  Nanos weigh(const Ticks& ticks, std::span<const Frame> frames);
  // After the samples of a plan, for each of the two kinds. Its frames last until the next sample.
  Rest takeRest(bool computing, bool spanHasEnded);
  void forgetFunctions();

 private:
  struct Kind {
    Nanos expected{};
    double scale = 1;
    // Of the span so far.
    Nanos raw{};
    Nanos exact{};
    Nanos scaled{};
    Nanos given{};
    double rounding = 0;
    Ticks last{};
    std::vector<Frame> lastFrames{};
    // Of recent spans that kept their estimates.
    Nanos recentRaw{};
    Nanos recentExact{};
  };

  Kind& kindOf(const Ticks& ticks) { return kinds_[ticks.state == ThreadState::kCpu ? 0 : 1]; }
  bool isCalibrated(const Kind& kind) const;
  Nanos give(Kind& kind, Nanos scaled) const;

  std::array<Kind, 2> kinds_;
  std::uint64_t span_ = 0;
  ring::SpanClocks clocks_{};
  std::uint64_t gaps_ = 0;  // as of the last plan
  Nanos interval_{};
  Chance chance_{static_cast<std::uint64_t>(Clock::now().time_since_epoch().count())};
};

}  // namespace hotframe::agent
