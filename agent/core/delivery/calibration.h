// Scales one thread's samples so that they add up to its clocks.
//
// Computing and waiting are sampled separately, so each sum is only an estimate. But the clocks
// give a span's exact CPU time and wall time, so the samples of a batch are scaled to match them.
// Giving each sample the time since the previous one would be simpler, but it would move time from
// short waits and bursts to long ones.
//
// A span may compute or wait too briefly to be sure of a sample. That part keeps its estimate,
// corrected by how far such estimates have recently been off. They are off when the thread shares a
// busy core and misses ticks.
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
    Nanos expectedBlocked{};
    double scale = 1;
    double scaleOfBlocked = 1;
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
  static void scaleTo(Kind& kind, Nanos wanted, Nanos expected, Nanos blocked);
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
