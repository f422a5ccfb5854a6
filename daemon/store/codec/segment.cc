#include "daemon/store/codec/segment.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace hotframe {

void throwDamaged(const char* problem) { throw DamagedError(problem); }

std::uint64_t usualTick(const std::vector<Sample>& samples) {
  constexpr std::size_t kPolled = 256;
  std::map<std::uint64_t, int> votes{{1, 0}};
  for (std::size_t i = 0; i < samples.size(); i += 1 + samples.size() / kPolled) {
    if (samples[i].ticks > 0) {
      ++votes[std::max<std::uint64_t>(samples[i].weight.count() / samples[i].ticks, 1)];
    }
  }
  return std::max_element(votes.begin(), votes.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

void refuseNewer(std::string_view what, std::uint64_t version, std::uint64_t known) {
  if (version > known) {
    throw std::runtime_error(
        fmt::format("{} is from a newer release (format {}, and this one reads up to {}): "
                    "upgrade hotframe",
                    what, version, known));
  }
}

std::string newStoreId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace hotframe
