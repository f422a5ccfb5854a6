#include "daemon/profile/measure.h"

#include <algorithm>
#include <array>

namespace hotframe {

const MemoryMeasure* memoryMeasure(std::string_view name) {
  static constexpr std::array<MemoryMeasure, 2> kMeasures{
      {{"allocated", "allocations", "alloc"}, {"retained", "retained_blocks", "inuse"}}};
  const auto* found = std::ranges::find(kMeasures, name, &MemoryMeasure::bytes);
  return found != kMeasures.end() ? found : nullptr;
}

Unit Unit::of(const Measure& measure, std::chrono::seconds range) {
  Unit unit{.measure = measure.isTime() ? "" : measure.name, .isLevel = measure.isLevel};
  if (measure.unit != Measure::Of::kNanoseconds) {
    unit.name = measure.unit == Measure::Of::kBytes ? "bytes" : measure.name;
    unit.perOne = 1;
  }
  if (measure.isLevel) {
    unit.perOne *=
        std::clamp<std::int64_t>(range.count(), 1, Amount::maxStored().count() / unit.perOne);
  }
  return unit;
}

}  // namespace hotframe
