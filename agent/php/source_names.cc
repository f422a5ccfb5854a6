#include "agent/php/source_names.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>

#include "proto/framing.h"

namespace hotframe::php {
namespace {

// A Bloom filter, so that it needs no lock and never forgets a name that is in use.
constexpr int kIndexBits = 19;
constinit std::array<std::atomic<std::uint8_t>, (1U << kIndexBits) / 8> sourceNameBits{};

struct Probe {
  std::atomic<std::uint8_t>* byte;
  std::uint8_t mask;
};

std::array<Probe, 3> probesOf(std::string_view name) {
  std::size_t hash = std::hash<std::string_view>{}(name.substr(0, wire::kMaxNameBytes));
  std::array<Probe, 3> probes{};
  for (Probe& probe : probes) {
    probe = {&sourceNameBits[hash / 8 % sourceNameBits.size()],
             static_cast<std::uint8_t>(1U << hash % 8)};
    hash >>= kIndexBits;
  }
  return probes;
}

}  // namespace

void rememberSourceName(std::string_view name) noexcept {
  for (const Probe probe : probesOf(name)) {
    probe.byte->fetch_or(probe.mask, std::memory_order_relaxed);
  }
}

bool isSourceName(std::string_view name) noexcept {
  return std::ranges::all_of(probesOf(name), [](const Probe probe) {
    return (probe.byte->load(std::memory_order_relaxed) & probe.mask) != 0;
  });
}

}  // namespace hotframe::php
