// A random but valid profile, with recursion, internal functions, losses and requests.
#pragma once

#include <random>

#include "daemon/profile/interner.h"

namespace hotframe {

inline constexpr Second kMadeUpTime{std::chrono::seconds(1'800'000'000)};

inline Profile madeUpProfile(unsigned seed, Second time = kMadeUpTime, int samples = 40) {
  std::mt19937 random(seed);
  const auto below = [&](std::uint32_t limit) {
    return static_cast<std::uint32_t>(random()) % limit;
  };
  Interner names;
  Records records;
  const auto context = names.intern(Context{"shop", "/cart", {{"host", "web1"}}});
  for (int i = 0; i < samples; ++i) {
    StackId stack{};
    for (auto depth = 1 + below(6); depth > 0; --depth) {
      const auto n = below(6);
      const auto function = n == 0 ? Function{"md5", "", "", 0, FunctionKind::kInternal}
                                   : Function{"f" + std::to_string(n), n < 3 ? "a.php" : "b.php",
                                              n % 2 == 0 ? "Cart" : "", 2};
      stack = names.intern(Frame{stack, names.intern(function), n == 0 ? 0 : 1 + below(3)});
    }
    records.samples.push_back(
        {time, context, stack, below(2) == 0 ? OpcodeId{} : names.intern(std::string("ADD")),
         static_cast<ThreadState>(below(3)), Duration(1 + below(1U << 30)), below(4)});
  }
  const Duration wall(1 + below(1U << 29));
  records.losses.push_back({time, context, LossCause::kNoDaemon, wall, 1});
  records.requestTotals.push_back(
      {time, context, {1, 0, wall, wall / 2, wall, 9, {{RequestStats::bucketOf(wall), 1}}}});
  records.speeds.push_back({time, context, wall, wall * 3 / 2, wall / 20});
  records.requests.push_back({.id = std::to_string(seed),
                              .context = context,
                              .start = time,
                              .wall = wall,
                              .draw = below(1U << 31),
                              .steps = {{time, wall, records.samples.front().stack}}});
  return {names.take(), std::move(records)};
}

}  // namespace hotframe
