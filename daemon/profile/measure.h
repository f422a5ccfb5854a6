// What a sample's weight is of. The daemon knows time and those in calls.h. An agent declares any
// other measure that it has, and that row then travels with the samples, as a part of their
// context.
#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "daemon/profile/units.h"

namespace hotframe {

inline constexpr const char* kTimeMeasure = "time";

struct Measure {
  // The numbers are stored.
  enum class Of : std::uint8_t { kNanoseconds = 0, kBytes = 1, kCount = 2 };

  std::string name = kTimeMeasure;
  Of unit = Of::kNanoseconds;
  // A level, such as the bytes that are in use, is stored times the seconds for which it held. So
  // it adds up like any other weight, and a question gets its mean over the range.
  bool isLevel = false;

  bool isTime() const { return name == kTimeMeasure; }

  bool operator==(const Measure&) const = default;
  bool operator<(const Measure& other) const {
    return std::tie(name, unit, isLevel) < std::tie(other.name, other.unit, other.isLevel);
  }
};

// Agents send memory as two measures: its bytes, and the number of blocks that those are in.
struct MemoryMeasure {
  std::string_view bytes;
  std::string_view blocks;
  std::string_view pprofStem;  // before "_space" and "_objects"
};

// By the name of its bytes. Null for any other.
const MemoryMeasure* memoryMeasure(std::string_view name);

// How an answer shows weights.
struct Unit {
  // "seconds", "bytes", or what is counted.
  std::string name = "seconds";
  // The weight of one of those.
  std::int64_t perOne = 1'000'000'000;
  // Empty for sampled time, and for another tool's file.
  std::string measure;
  bool isLevel = false;

  // Over that many seconds, which matter only to a level.
  static Unit of(const Measure& measure, std::chrono::seconds range);

  bool isTime() const { return name == "seconds"; }
  bool isSampledTime() const { return isTime() && measure.empty(); }
  double amount(Amount weight) const { return weight.real() / static_cast<double>(perOne); }
};

}  // namespace hotframe
