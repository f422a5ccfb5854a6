#include "daemon/ingest/speed/fixed_work.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace hotframe {
namespace {

constexpr std::uint32_t kTurns = 10'000;
constexpr std::uint32_t kEntries = 4096;

// Independent reads from the first-level cache. Like an interpreter, they keep a core's units busy,
// so they lose as much as PHP does when another thread shares the core. A chain of arithmetic would
// hardly notice. The empty statement keeps the compiler from changing the loop.
[[gnu::noinline, gnu::aligned(64)]] void lookUp(const std::uint32_t* table) {
  std::array<std::uint64_t, 4> sums{};
  for (std::uint32_t turn = 0; turn < kTurns; ++turn) {
    sums[0] += table[(turn * 17) % kEntries];
    sums[1] ^= table[(turn * 33 + 5) % kEntries];
    sums[2] += table[(turn * 49 + 9) % kEntries];
    sums[3] ^= table[(turn * 81 + 3) % kEntries];
    asm volatile("" : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]), "+r"(table));
  }
}

}  // namespace

double timeFixedWork() {
  using Clock = std::chrono::steady_clock;
  const std::array<std::uint32_t, kEntries> table{};
  // The first round fills the caches, so what the application left in them does not count.
  lookUp(table.data());
  std::array<std::chrono::nanoseconds, 3> times{};
  for (auto& time : times) {
    const auto start = Clock::now();
    lookUp(table.data());
    time = Clock::now() - start;
  }
  // The median leaves out a round that was interrupted.
  std::sort(times.begin(), times.end());
  return times[1].count() > 0 ? kTurns / static_cast<double>(times[1].count()) : 0;
}

}  // namespace hotframe
