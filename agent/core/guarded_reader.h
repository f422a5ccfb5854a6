// Copies memory of this process through the kernel, so that an address which is no longer mapped
// gives an error instead of a crash. One thread uses it at a time.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "agent/core/descriptor.h"

namespace hotframe::agent {

struct MemoryRange {
  std::uintptr_t start = 0;
  std::size_t size = 0;

  bool holds(std::uintptr_t address, std::size_t length) const noexcept {
    return address - start < size && length <= size - (address - start);
  }
};

class GuardedReader {
 public:
  enum class Route { kProcessVmReadv, kPipe };
  static constexpr std::size_t kMaxBytes = 4096;  // what any pipe holds
  static constexpr std::size_t kMaxRanges = 32;

  // A pipe under any seccomp filter, which might answer process_vm_readv by killing the process.
  static Route safeRoute() noexcept;

  explicit GuardedReader(Route route = safeRoute());

  bool read(void* to, std::uintptr_t from, std::size_t size) noexcept;
  // Copies the ranges in their order, each right after the other in time and in `to`. Together they
  // are at most kMaxBytes.
  bool gather(void* to, std::span<const MemoryRange> ranges) noexcept;

 private:
  void openPipe();
  bool drainPipe(ssize_t written, void* to, std::size_t size) noexcept;

  pid_t process_;
  Descriptor pipeOut_;
  Descriptor pipeIn_;
};

}  // namespace hotframe::agent
