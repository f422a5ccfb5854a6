#include "agent/core/os/guarded_reader.h"

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "agent/core/os/confinement.h"
#include "agent/core/os/kept_errno.h"

namespace hotframe::agent {
namespace {

bool readProcess(pid_t process, void* to, const void* from, std::size_t size) {
  const iovec local{to, size};
  const iovec remote{const_cast<void*>(from), size};
  return process_vm_readv(process, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
}

}  // namespace

GuardedReaders::Route GuardedReaders::safeRoute() noexcept {
  const char probe = 1;
  char copy = 0;
  const bool usable = !systemCallsAreFiltered() && readProcess(getpid(), &copy, &probe, 1);
  return usable ? Route::kProcessVmReadv : Route::kSocketPair;
}

GuardedReaders::GuardedReaders(Route route) : process_(getpid()) {
  if (route == Route::kProcessVmReadv) {
    return;
  }
  std::array<int, 2> ends{-1, -1};
  int error = 0;
  ends_[0] = Descriptor([&] {
    const int type = SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
    error = socketpair(AF_UNIX, type, 0, ends.data()) == 0 ? EMFILE : errno;
    return ends[0];
  });
  ends_[1] = Descriptor([&] { return ends[1]; });
  if (!ends_[0] || !ends_[1]) {
    throw std::system_error(error, std::generic_category(), "cannot open a pair of sockets");
  }
}

bool GuardedReader::read(void* to, std::uintptr_t from, std::size_t size) const noexcept {
  if (size == 0) {
    return true;
  }
  const KeptErrno kept;
  const auto* source = reinterpret_cast<const void*>(from);
  // A datagram is sent whole or not at all, so none is ever left over.
  return sender_ < 0 ? readProcess(process_, to, source, size)
                     : send(sender_, source, size, MSG_NOSIGNAL) > 0 &&
                           recv(receiver_, to, size, 0) == static_cast<ssize_t>(size);
}

}  // namespace hotframe::agent
