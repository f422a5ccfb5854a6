#include "agent/core/guarded_reader.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace hotframe::agent {
namespace {

bool readProcess(pid_t process, void* to, const void* from, std::size_t size) {
  const iovec local{to, size};
  const iovec remote{const_cast<void*>(from), size};
  return process_vm_readv(process, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
}

}  // namespace

GuardedReader::Route GuardedReader::safeRoute() noexcept {
  const char probe = 1;
  char copy = 0;
  const bool usable = prctl(PR_GET_SECCOMP) <= 0 && readProcess(getpid(), &copy, &probe, 1);
  return usable ? Route::kProcessVmReadv : Route::kPipe;
}

GuardedReader::GuardedReader(Route route) : process_(getpid()) {
  if (route == Route::kPipe) {
    openPipe();
  }
}

void GuardedReader::openPipe() {
  std::array<int, 2> ends{};
  pipeOut_ = Descriptor([&] {
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot open a pipe");
    }
    return ends[0];
  });
  pipeIn_ = Descriptor([&] { return ends[1]; });
}

bool GuardedReader::read(void* to, std::uintptr_t from, std::size_t size) noexcept {
  if (size == 0 || size > kMaxBytes) {
    return size == 0;
  }
  // The application may be between a failed call and its look at errno.
  const int savedErrno = errno;
  const auto* source = reinterpret_cast<const void*>(from);
  const bool copied =
      pipeIn_ ? readThroughPipe(to, source, size) : readProcess(process_, to, source, size);
  errno = savedErrno;
  return copied;
}

bool GuardedReader::readThroughPipe(void* to, const void* from, std::size_t size) noexcept {
  // Whatever part went in is taken out again, so the pipe is always left empty.
  const ssize_t written = write(pipeIn_.get(), from, size);
  return written > 0 && ::read(pipeOut_.get(), to, size) == static_cast<ssize_t>(size);
}

}  // namespace hotframe::agent
