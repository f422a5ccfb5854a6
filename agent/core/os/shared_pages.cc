#include "agent/core/os/shared_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "agent/core/os/confinement.h"
#include "agent/core/os/pages.h"

namespace hotframe::agent {
namespace {

// systemd's manual advises a unit with MemoryDenyWriteExecute= to forbid memfd_create too, and
// making a forbidden call ends the process.
bool memoryFilesMayBeForbidden() {
  if (!systemCallsAreFiltered()) {
    return false;
  }
  void* page = mmap(nullptr, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return page == MAP_FAILED || munmap(page, 1) != 0;
}

Descriptor newMemoryFile(std::size_t bytes) {
  // A file that grows past this limit raises SIGXFSZ.
  rlimit largest{};
  if (getrlimit(RLIMIT_FSIZE, &largest) != 0 || largest.rlim_cur < bytes ||
      memoryFilesMayBeForbidden()) {
    return {};
  }
  Descriptor file([] {
    // Linux 6.3 added this flag, and can be set to demand it.
    constexpr unsigned kNeverExecutable = 8;
    const int number = memfd_create("hotframe", MFD_CLOEXEC | kNeverExecutable);
    return number >= 0 || errno != EINVAL
               ? number
               : memfd_create("hotframe", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  });
  // Without overcommit, touching a page that the kernel cannot account for raises SIGBUS.
  const auto size = static_cast<off_t>(bytes);
  const bool strict = readSystemFile("/proc/sys/vm/overcommit_memory").starts_with('2');
  if (!file || (strict ? fallocate(file.get(), 0, 0, size) : ftruncate(file.get(), size)) != 0) {
    return {};
  }
  return file;
}

}  // namespace

SharedPages::SharedPages(std::size_t bytes)
    : bytes_(bytes), file_(newMemoryFile(bytes)), address_(mapPages(bytes, file_.get())) {
  // The mapping that exists stays writable. The agent trusts this memory, so no other may be.
  if (file_ && fcntl(file_.get(), F_ADD_SEALS,
                     F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL) != 0) {
    file_ = {};
  }
}

SharedPages::~SharedPages() { munmap(address_, bytes_); }

}  // namespace hotframe::agent
