// Makes every file system seem of the type that the dial has.
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "dial.h"

extern "C" int statfs(const char* path, struct statfs* system) noexcept {
  const auto result = static_cast<int>(::syscall(SYS_statfs, path, system));
  system->f_type = kDial != nullptr ? *kDial : system->f_type;
  return result;
}
