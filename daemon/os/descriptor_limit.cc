#include "daemon/os/descriptor_limit.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <climits>

#include "daemon/os/file_descriptor.h"

namespace hotframe {
namespace {

int descriptorsWithout(int reserves) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const auto all = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, INT_MAX));
  return all - reserves * std::clamp(all / 16, 32, 1024);
}

}  // namespace

void raiseDescriptorLimit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

int agentDescriptorLimit() { return descriptorsWithout(2); }

int clientDescriptorLimit() { return descriptorsWithout(1); }

bool hasDescriptorForAgent(int any) {
  const FileDescriptor next(::fcntl(any, F_DUPFD_CLOEXEC, 0));
  return next && next.get() < agentDescriptorLimit();
}

}  // namespace hotframe
