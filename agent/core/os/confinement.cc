#include "agent/core/os/confinement.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

#include "agent/core/os/descriptor.h"

namespace hotframe::agent {
namespace {

// The most that an agent takes.
constexpr std::uint64_t kAgentBytes = std::uint64_t{12} << 20;
constexpr std::uint64_t kAgentThreads = 2;
constexpr std::uint64_t kAgentDescriptors = 6;

// Nobody knows how much the application will want, so the agent takes no more than this part of
// what is free.
constexpr std::uint64_t kShareOfFree = 16;
// All of a pool's workers may start at once. Each can then add the agent's threads and a child.
constexpr std::uint64_t kTasksPerWorker = 1 + kAgentThreads + 1;

bool isSmallShare(std::uint64_t taken, std::uint64_t used, std::uint64_t limit) {
  return used + taken * kShareOfFree <= limit;
}

bool hasRoomForThreads(std::uint64_t used, std::uint64_t limit) {
  return isSmallShare(kAgentThreads, used, limit) && used * kTasksPerWorker <= limit;
}

// The text has no figure that differs between workers, so the daemon lists them as one.
[[noreturn]] void stayOut(const std::string& limit, const std::string& setting) {
  throw std::runtime_error("the limit of " + limit +
                           " leaves too little room beside the application: raise " + setting);
}

std::optional<std::uint64_t> softLimit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
             ? std::optional<std::uint64_t>(limit.rlim_cur)
             : std::nullopt;
}

// `format` is scanf's, with one conversion.
std::optional<std::uint64_t> numberIn(const std::string& path, const char* format) {
  std::uint64_t number = 0;
  return std::sscanf(readSystemFile(path.c_str()).c_str(), format, &number) == 1
             ? std::optional(number)
             : std::nullopt;
}

void requireMemory(decltype(RLIMIT_AS) resource, const char* usedPages, std::uint64_t heapBytes,
                   const char* what, const char* setting) {
  const std::optional<std::uint64_t> limit = softLimit(resource);
  if (!limit) {
    return;
  }
  const std::uint64_t used = numberIn("/proc/self/statm", usedPages).value_or(0) * getpagesize();
  if (!isSmallShare(kAgentBytes, used, *limit) || heapBytes > *limit - used - kAgentBytes) {
    stayOut(std::to_string(*limit >> 20) + " MiB of " + what, setting);
  }
}

// The highest numbers are the last to be used, so one call mostly finds enough that are free.
void requireDescriptors() {
  const std::uint64_t limit =
      std::min<std::uint64_t>(softLimit(RLIMIT_NOFILE).value_or(INT_MAX), INT_MAX);
  std::array<pollfd, kAgentDescriptors * kShareOfFree> some;
  std::size_t free = 0;
  for (auto next = static_cast<int>(limit); free < some.size();) {
    if (next <= 0 || limit < some.size()) {
      stayOut(std::to_string(limit) + " open files", "ulimit -n, LimitNOFILE= or rlimit_files");
    }
    std::ranges::generate(some, [&] { return pollfd{--next, 0, 0}; });
    const timespec noWait{};
    if (ppoll(some.data(), some.size(), &noWait, nullptr) < 0) {
      return;
    }
    free += std::ranges::count(some, POLLNVAL, &pollfd::revents);
  }
}

std::uint64_t tasksOfUser() {
  std::uint64_t tasks = 0;
  const uid_t user = getuid();
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end;
       entry.increment(error)) {
    const std::filesystem::path& process = entry->path();
    // The folder of a process's threads has a link for each, beside the usual two.
    struct stat threads {};
    if (std::atoi(process.filename().c_str()) > 0 &&
        stat((process / "task").c_str(), &threads) == 0 && threads.st_uid == user) {
      tasks += std::max<std::uint64_t>(threads.st_nlink, 3) - 2;
    }
  }
  return tasks;
}

void requireTasksOfUser() {
  const std::optional<std::uint64_t> limit = softLimit(RLIMIT_NPROC);
  if (!limit || getuid() == 0) {
    return;  // the kernel does not hold root to it
  }
  const auto onHost = numberIn("/proc/loadavg", "%*s %*s %*s %*u/%" SCNu64);
  if (!(onHost && hasRoomForThreads(*onHost, *limit)) &&
      !hasRoomForThreads(tasksOfUser(), *limit)) {
    stayOut(std::to_string(*limit) + " tasks for this user", "ulimit -u or LimitNPROC=");
  }
}

// In a container the mount is the process's own group, which the way up from any path ends in.
void requireTasksOfGroups(const std::string& groups, const std::string& mount,
                          const std::string& marker) {
  const std::size_t line = groups.find(marker);
  if (line == std::string::npos) {
    return;
  }
  const std::size_t start = line + marker.size();
  std::string folder = mount + groups.substr(start, groups.find('\n', start) - start);
  for (; folder.size() >= mount.size(); folder.erase(folder.rfind('/'))) {
    const auto limit = numberIn(folder + "/pids.max", "%" SCNu64);
    if (limit &&
        !hasRoomForThreads(numberIn(folder + "/pids.current", "%" SCNu64).value_or(0), *limit)) {
      stayOut(std::to_string(*limit) + " tasks for this control group",
              "TasksMax= or the container's limit on PIDs");
    }
  }
}

}  // namespace

bool systemCallsAreFiltered() noexcept { return prctl(PR_GET_SECCOMP) > 0; }

void requireRoomForAgent(std::uint64_t heapBytes) {
  requireMemory(RLIMIT_AS, "%" SCNu64, heapBytes, "address space",
                "ulimit -v or LimitAS=, or lower memory_limit");
  requireMemory(RLIMIT_DATA, "%*u %*u %*u %*u %*u %" SCNu64, heapBytes, "data",
                "ulimit -d or LimitDATA=, or lower memory_limit");
  requireDescriptors();
  requireTasksOfUser();
  const std::string groups = "\n" + readSystemFile("/proc/self/cgroup");
  requireTasksOfGroups(groups, "/sys/fs/cgroup", "\n0::");
  requireTasksOfGroups(groups, "/sys/fs/cgroup/pids", ":pids:");
}

}  // namespace hotframe::agent
