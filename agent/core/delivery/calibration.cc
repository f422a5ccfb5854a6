#include "agent/core/delivery/calibration.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// These are intervals. Recent estimates are believed to be right until so much says otherwise,
constexpr Nanos::rep kPrior = 100;
// and are forgotten after about so much.
constexpr Nanos::rep kRecent = 1000;
// Time that has found no sample for so long is not kept for the next, which may be about another
// thing.
constexpr Nanos::rep kMostOwed = 32;

double ratio(Nanos part, Nanos whole) { return std::chrono::duration<double>(part) / whole; }

}  // namespace

void Calibration::beginSpan(std::uint64_t span) {
  span_ = span;
  clocks_ = {};
  gaps_ = 0;
  for (Kind& kind : kinds_) {
    kind.expected = kind.expectedBlocked = kind.raw = kind.exact = kind.scaled = kind.given = 0ns;
    kind.rounding = chance_.fraction();
    kind.lastFrames.clear();
  }
}

void Calibration::expect(const Ticks& ticks) {
  if (ticks.request == span_) {
    kindOf(ticks).expected += ticks.weight;
    kindOf(ticks).expectedBlocked += ticks.state == ThreadState::kBlocked ? ticks.weight : 0ns;
    clocks_ = {std::max(clocks_.computed, ticks.clocks.computed),
               std::max(clocks_.waited, ticks.clocks.waited),
               std::max(clocks_.gaps, ticks.clocks.gaps)};
  }
}

bool Calibration::isCalibrated(const Kind& kind) const {
  return interval_ > 0ns && kind.exact >= kCalibratedFrom * interval_;
}

void Calibration::plan(Nanos interval) {
  interval_ = interval;
  const bool hasGap = std::exchange(gaps_, clocks_.gaps) != clocks_.gaps || interval == 0ns;
  kinds_[0].exact = clocks_.computed;
  kinds_[1].exact = clocks_.waited;
  for (Kind& kind : kinds_) {
    const Nanos expected = std::exchange(kind.expected, 0ns);
    const Nanos blocked = std::exchange(kind.expectedBlocked, 0ns);
    if (hasGap) {
      // What is missing has been counted as lost, or was not to be sampled.
      kind.scale = kind.scaleOfBlocked = 1;
      kind.scaled = kind.given = kind.exact - expected;
    } else if (!isCalibrated(kind)) {
      kind.scale = kind.scaleOfBlocked =
          ratio(kind.recentExact + kPrior * interval, kind.recentRaw + kPrior * interval);
    } else if (expected > 0ns) {
      scaleTo(kind, std::max(kind.exact - kind.scaled, 0ns), expected, blocked);
    }
  }
}

// The kernel counts the wait for a core, so it is the blocked time that is off. But only so far: a
// few short sleeps must not make up for a count that is late.
void Calibration::scaleTo(Kind& kind, Nanos wanted, Nanos expected, Nanos blocked) {
  const Nanos toBlocked = std::clamp(wanted - expected, -blocked / 4, blocked / 4);
  kind.scale = ratio(wanted, expected + toBlocked);
  kind.scaleOfBlocked =
      blocked > 0ns ? kind.scale * ratio(blocked + toBlocked, blocked) : kind.scale;
}

Nanos Calibration::give(Kind& kind, Nanos scaled) const {
  kind.scaled += scaled;
  const double intervals = std::floor(ratio(kind.scaled - kind.given, interval_) + kind.rounding);
  const Nanos weight = static_cast<Nanos::rep>(std::max(intervals, 0.0)) * interval_;
  kind.given += weight;
  return weight;
}

Nanos Calibration::weigh(const Ticks& ticks, std::span<const Frame> frames) {
  if (ticks.request != span_) {
    return ticks.weight;
  }
  Kind& kind = kindOf(ticks);
  kind.raw += ticks.weight;
  kind.last = ticks;
  kind.lastFrames.assign(frames.begin(), frames.end());
  if (interval_ == 0ns) {
    kind.scaled = kind.given += ticks.weight;
    return ticks.weight;
  }
  const double scale = ticks.state == ThreadState::kBlocked ? kind.scaleOfBlocked : kind.scale;
  return give(kind, std::chrono::round<Nanos>(ticks.weight * scale));
}

Calibration::Rest Calibration::takeRest(bool computing, bool spanHasEnded) {
  Kind& kind = kinds_[computing ? 0 : 1];
  if (!isCalibrated(kind)) {
    if (spanHasEnded && gaps_ == 0) {
      kind.recentRaw += kind.raw;
      kind.recentExact += kind.exact;
      if (kind.recentExact > kRecent * interval_) {
        kind.recentRaw /= 2;
        kind.recentExact /= 2;
      }
    }
    return {};
  }
  const Nanos owed = kind.exact - kind.scaled;
  if (owed <= (spanHasEnded ? 0ns : kMostOwed * interval_)) {
    return {};
  }
  if (owed > kMostOwed * interval_) {
    kind.lastFrames.clear();
  }
  Ticks ticks = kind.last;
  if (kind.lastFrames.empty()) {
    ticks = {{}, {}, span_, 0, computing ? ThreadState::kCpu : ThreadState::kBlocked};
  }
  ticks.weight = give(kind, owed);
  ticks.count = 1;
  return {ticks, kind.lastFrames};
}

void Calibration::forgetFunctions() {
  for (Kind& kind : kinds_) {
    kind.lastFrames.clear();
  }
}

}  // namespace hotframe::agent
