// Copies memory of this process through the kernel, so that an address which is no longer mapped
// gives an error instead of a crash. One thread uses it at a time.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

#include "agent/core/descriptor.h"

namespace hotframe::agent {

class GuardedReader {
 public:
  enum class Route { kProcessVmReadv, kPipe };
  static constexpr std::size_t kMaxBytes = 4096;  // what any pipe holds

  // A pipe under any seccomp filter, which might answer process_vm_readv by killing the process.
  static Route safeRoute() noexcept;

  explicit GuardedReader(Route route = safeRoute());

  bool read(void* to, std::uintptr_t from, std::size_t size) noexcept;

 private:
  void openPipe();
  bool readThroughPipe(void* to, const void* from, std::size_t size) noexcept;

  pid_t process_;
  Descriptor pipeOut_;
  Descriptor pipeIn_;
};

}  // namespace hotframe::agent
