#include "agent/core/delivery/jit_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <memory>

namespace hotframe::agent {
namespace {

struct Kept {
  int descriptor;
  struct stat file;
};

std::array<std::atomic<const Kept*>, 2> kept;

bool isSame(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

// This tells the runtime's file from one that an earlier process with our PID has left.
bool isOpen(const struct stat& file) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    struct stat open {};
    if (fstatat(dirfd(folder.get()), entry->d_name, &open, 0) == 0 && isSame(open, file)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void keepJitFile(JitFileKind kind, bool wantedByOthers) noexcept {
  std::atomic<const Kept*>& slot = kept[static_cast<std::size_t>(kind)];
  if (slot.load() != nullptr) {
    return;
  }
  std::array<char, 32> path;
  std::snprintf(path.data(), path.size(),
                kind == JitFileKind::kPerfMap ? "/tmp/perf-%d.map" : "/tmp/jit-%d.dump", getpid());
  struct stat file {};
  if (lstat(path.data(), &file) != 0 || !S_ISREG(file.st_mode) || !isOpen(file)) {
    return;
  }
  // The runtime's own descriptor may be for writing only. Ours stays off the standard three.
  const int opened = open(path.data(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (opened < 0) {
    return;
  }
  if (!wantedByOthers) {
    unlink(path.data());
  }
  const int descriptor = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(opened);
  const Kept* ours = descriptor >= 0 ? new (std::nothrow) Kept{descriptor, file} : nullptr;
  if (const Kept* none = nullptr; ours == nullptr || !slot.compare_exchange_strong(none, ours)) {
    close(descriptor);
    delete ours;
  }
}

int keptJitFile(JitFileKind kind) noexcept {
  const Kept* entry = kept[static_cast<std::size_t>(kind)].load();
  struct stat now {};
  return entry != nullptr && fstat(entry->descriptor, &now) == 0 && isSame(now, entry->file)
             ? entry->descriptor
             : -1;
}

}  // namespace hotframe::agent
