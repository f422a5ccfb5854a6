#include "daemon/formats/excerpt.h"

#include <algorithm>
#include <tuple>

#include "daemon/text/escape.h"

namespace hotframe {

std::string Excerpt::measure() const {
  return unit.isSampledTime() ? std::string(state ? nameOf(*state) : "wall")
                              : printable(unit.measure.empty() ? unit.name : unit.measure);
}

Duration Excerpt::interval() const {
  Amount sampled;
  for (const auto& sample : profile.records.samples) {
    addTo(sampled, sample.ticks > 0 ? sample.weight : Amount{});
  }
  const auto ticks = profile.ticks();
  return ticks == 0 ? std::chrono::milliseconds(10)
                    : Amount(std::max<Int128>(1, sampled.exact() / ticks)).time();
}

WholeUnit wholeUnitOf(const Excerpt& excerpt) {
  const auto& unit = excerpt.unit;
  if (unit.isTime()) {
    // Other programs add up in 64 bits.
    const auto divisor = unit.perOne / Unit().perOne;
    return excerpt.profile.sampled() / divisor <= Amount::maxStored()
               ? WholeUnit{"nanoseconds", divisor}
               : WholeUnit{"microseconds", 1000 * divisor};
  }
  // Only another tool's counts have thousandths that matter.
  const bool whole =
      !unit.measure.empty() ||
      std::ranges::all_of(excerpt.profile.records.samples, [&](const Sample& sample) {
        return sample.weight.exact() % unit.perOne == 0;
      });
  return whole ? WholeUnit{printable(unit.name), unit.perOne}
               : WholeUnit{"milli" + printable(unit.name)};
}

FunctionList::FunctionList(const Dictionary& dictionary) : numbers_(dictionary.functions.size()) {
  std::vector<std::pair<FunctionIdentity, FunctionId>> sorted;
  for (std::uint32_t i = 1; i < numbers_.size(); ++i) {
    sorted.emplace_back(identityOf(dictionary.functions[FunctionId{i}]), FunctionId{i});
  }
  std::sort(sorted.begin(), sorted.end());
  for (const auto& [identity, id] : sorted) {
    if (entries_.empty() || identityOf(*entries_.back().function) != identity) {
      const auto [name, file, line] = identity;
      const bool blank = name.find_first_not_of(' ') == std::string_view::npos;
      entries_.push_back(
          {blank ? "[unknown]" : printable(name), printable(file), &dictionary.functions[id]});
    }
    numbers_[indexOf(id)] = static_cast<std::uint32_t>(entries_.size() - 1);
  }
}

void limitExport(std::size_t bytes) {
  if (bytes > std::size_t{256} << 20) {
    throw QueryLimitError("the export exceeds 256 MiB: narrow it to less time, or with a focus");
  }
}

}  // namespace hotframe
