// Whether a folder is on another machine's disk.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hotframe {

struct RemoteFileSystem {
  std::string_view name;
  // The option of its mount, if there is one, that hides locks from other machines.
  std::string localLocks;
};

std::optional<RemoteFileSystem> remoteFileSystemOf(const std::string& folder);

// That option among the lines of /proc/self/mountinfo, for the device "MAJOR:MINOR", or "".
std::string localLocksIn(std::string_view mounts, std::string_view device);

}  // namespace hotframe
