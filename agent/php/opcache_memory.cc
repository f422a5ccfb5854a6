#include "agent/php/opcache_memory.h"

#include <array>
#include <cinttypes>
#include <cstdio>
#include <memory>

#include "agent/php/engine.h"

namespace hotframe::php {
namespace {

// The mapping begins with a zend_smm_shared_globals, whose first word points just behind it. Its
// eighth leads to the zend_accel_shared_globals, where these follow three other counters.
std::span<const std::uintptr_t> findRestartCounters(std::uintptr_t start) {
  constexpr std::uintptr_t kNear = 4096;
  const auto* words = reinterpret_cast<const std::uintptr_t*>(start);
  const bool isKnown = PHP_VERSION_ID < 80600 && words[0] - start < kNear && words[7] > words[0] &&
                       words[7] - start < kNear && words[7] % alignof(std::uintptr_t) == 0;
  return {reinterpret_cast<const std::uintptr_t*>(words[7]) + 3, isKnown ? 3U : 0U};
}

}  // namespace

// Opcache moves the engine's permanent strings there. Without opcache they stay on the C heap.
OpcacheMemory OpcacheMemory::find() {
  if (loadedModule("zend opcache") == nullptr) {
    return {};
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> maps(std::fopen("/proc/self/maps", "re"),
                                                             std::fclose);
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::array<char, 5> mode{};
  const auto readNext = [&] {
    return maps && std::fscanf(maps.get(), "%" SCNxPTR "-%" SCNxPTR " %4s%*[^\n]", &start, &end,
                               mode.data()) == 3;
  };
  while (readNext() && addressOf(zend_empty_string) >= end) {
  }
  if (addressOf(zend_empty_string) - start >= end - start || mode[3] != 's') {
    return {};
  }
  OpcacheMemory memory{start, end - start, findRestartCounters(start)};
  if (readNext() && start == memory.start + memory.size && mode[2] == 'x' && mode[3] == 's') {
    memory.jitCode = start;
    memory.jitSize = end - start;
  }
  return memory;
}

std::uintptr_t OpcacheMemory::restarts() const noexcept {
  std::uintptr_t sum = 0;
  for (const std::uintptr_t& counter : restartCounters) {
    sum += loadRacy(counter);
  }
  return sum;
}

}  // namespace hotframe::php
