#include "daemon/profile/measure.h"

#include <algorithm>

namespace hotframe {

Unit Unit::of(const Measure& measure, std::chrono::seconds range) {
  Unit unit{.measure = measure.isTime() ? "" : measure.name};
  if (measure.unit != Measure::Of::kNanoseconds) {
    unit.name = measure.unit == Measure::Of::kBytes ? "bytes" : measure.name;
    unit.perOne = 1;
  }
  if (measure.isLevel) {
    unit.perOne *= std::clamp<std::int64_t>(range.count(), 1, Amount::max().count() / unit.perOne);
  }
  return unit;
}

}  // namespace hotframe
