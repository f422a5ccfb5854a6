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
  const bool copied = pipeIn_ ? drainPipe(write(pipeIn_.get(), source, size), to, size)
                              : readProcess(process_, to, source, size);
  errno = savedErrno;
  return copied;
}

// The kernel takes a moment to look up each remote range but none for a local one, so the ranges
// are the local side, and it is `to` that gets written from afar.
bool GuardedReader::gather(void* to, std::span<const MemoryRange> ranges) noexcept {
  if (ranges.size() > kMaxRanges) {
    return false;
  }
  std::array<iovec, kMaxRanges> parts{};
  iovec whole{to, 0};
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    parts[i] = {reinterpret_cast<void*>(ranges[i].start), ranges[i].size};
    whole.iov_len += ranges[i].size;
  }
  if (whole.iov_len > kMaxBytes) {
    return false;
  }
  if (pipeIn_) {
    return drainPipe(writev(pipeIn_.get(), parts.data(), static_cast<int>(ranges.size())), to,
                     whole.iov_len);
  }
  return process_vm_writev(process_, parts.data(), ranges.size(), &whole, 1, 0) ==
         static_cast<ssize_t>(whole.iov_len);
}

// Whatever part went in is taken out again, so the pipe is always left empty.
bool GuardedReader::drainPipe(ssize_t written, void* to, std::size_t size) noexcept {
  return written > 0 && ::read(pipeOut_.get(), to, size) == static_cast<ssize_t>(size);
}

}  // namespace hotframe::agent
