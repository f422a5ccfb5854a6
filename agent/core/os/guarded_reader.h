// Copies memory of this process through the kernel, so that an address which is no longer mapped
// gives an error instead of a crash.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "agent/core/os/descriptor.h"

namespace hotframe::agent {

// One thread at a time uses a reader and its copies.
class GuardedReader {
 public:
  bool read(void* to, std::uintptr_t from, std::size_t size) const noexcept;

 private:
  friend class GuardedReaders;
  GuardedReader(pid_t process, int sender, int receiver)
      : process_(process), sender_(sender), receiver_(receiver) {}

  pid_t process_;
  int sender_;
  int receiver_;
};

// Two readers that can be used at the same time. They last as long as this does.
class GuardedReaders {
 public:
  // Sockets, unlike pipes, take nothing from the user's allowance of pipe buffers.
  enum class Route { kProcessVmReadv, kSocketPair };

  // Sockets under any seccomp filter, which might answer process_vm_readv by killing the process.
  static Route safeRoute() noexcept;

  // Throws std::system_error.
  explicit GuardedReaders(Route route = safeRoute());

  GuardedReader first() const noexcept { return {process_, ends_[0].get(), ends_[1].get()}; }
  GuardedReader second() const noexcept { return {process_, ends_[1].get(), ends_[0].get()}; }

 private:
  pid_t process_;
  std::array<Descriptor, 2> ends_;
};

}  // namespace hotframe::agent
