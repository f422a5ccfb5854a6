#include "daemon/profile/facts.h"

#include <algorithm>
#include <bit>

namespace hotframe {
namespace {

constexpr std::uint64_t kKiB = 1024;
// By kind.
constexpr std::array<std::string_view, 7> kFactMarkers{
    "[failure]", "[heap size]", "[heap growth]", "[denied]", "[objects]", "[grown]", "[shrunk]"};

// Each size is a frame of its own, and a timeline has many.
std::uint32_t withFewDigits(std::uint32_t number) {
  constexpr int kBitsKept = 8;
  const int dropped = std::max(static_cast<int>(std::bit_width(number)) - kBitsKept, 0);
  return number >> dropped << dropped;
}

}  // namespace

Fact growthAt(Time time, std::int64_t bytes) {
  const auto size = static_cast<std::uint64_t>(bytes);
  return bytes < 0 ? Fact{Fact::Kind::kShrunk, time, {}, -size}
                   : Fact{Fact::Kind::kGrown, time, {}, size};
}

Step stepOf(const Fact& fact, Interner& names) {
  Function marker{std::string(kFactMarkers.at(indexOf(fact.kind) - 1))};
  marker.kind = FunctionKind::kMarker;
  const auto size = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      fact.bytes / kKiB + (fact.bytes % kKiB >= kKiB / 2 ? 1 : 0), UINT32_MAX));
  const Frame frame{fact.stack, names.intern(marker),
                    fact.kind == Fact::Kind::kHeapSize ? withFewDigits(size) : size};
  return {fact.time, {}, names.intern(frame), ThreadState::kBlocked};
}

std::optional<Fact> factOf(const Step& step, const Dictionary& dictionary) {
  if (step.weight != Duration{} || dictionary.leaf(step.stack).kind != FunctionKind::kMarker) {
    return std::nullopt;
  }
  const auto* const marker = std::ranges::find(kFactMarkers, dictionary.leaf(step.stack).name);
  if (marker == kFactMarkers.end()) {
    return std::nullopt;
  }
  const Frame frame = dictionary.stacks[step.stack];
  return Fact{static_cast<Fact::Kind>(marker - kFactMarkers.begin() + 1), step.start, frame.caller,
              frame.line * kKiB};
}

Measure grownMeasure() { return {"memory_grown", Measure::Of::kBytes}; }

Measure shrunkMeasure() { return {"memory_shrunk", Measure::Of::kBytes}; }

}  // namespace hotframe
