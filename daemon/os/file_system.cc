#include "daemon/os/file_system.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <vector>

namespace hotframe {
namespace {

// By the numbers of statfs(2). FUSE can be anything, and is often sshfs, GlusterFS or a bucket.
constexpr auto kRemoteFileSystems = std::to_array<std::pair<std::uint32_t, std::string_view>>({
    {0x6969, "NFS"},
    {0x517b, "SMB"},
    {0xff534d42, "SMB"},
    {0xfe534d42, "SMB"},
    {0x00c36400, "Ceph"},
    {0x5346414f, "AFS"},
    {0x6b414653, "AFS"},
    {0x01021997, "9p"},
    {0x0bd00bd0, "Lustre"},
    {0x01161970, "GFS2"},
    {0x7461636f, "OCFS2"},
    {0x65735546, "FUSE"},
});

}  // namespace

std::optional<RemoteFileSystem> remoteFileSystemOf(const std::string& folder) {
  struct statfs system {};
  struct stat file {};
  if (::statfs(folder.c_str(), &system) != 0 || ::stat(folder.c_str(), &file) != 0) {
    return std::nullopt;
  }
  for (const auto& [number, name] : kRemoteFileSystems) {
    if (number == static_cast<std::uint32_t>(system.f_type)) {
      std::ostringstream mounts;
      mounts << std::ifstream("/proc/self/mountinfo").rdbuf();
      const auto device =
          std::to_string(major(file.st_dev)) + ':' + std::to_string(minor(file.st_dev));
      return RemoteFileSystem{name, localLocksIn(mounts.str(), device)};
    }
  }
  return std::nullopt;
}

// A line's third field is the device, and its last has the file system's own options. The store
// takes both kinds of lock, so it is enough if either reaches the server.
std::string localLocksIn(std::string_view mounts, std::string_view device) {
  for (const auto line : absl::StrSplit(absl::string_view(mounts.data(), mounts.size()), '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    if (fields.size() > 3 && fields[2] == device) {
      for (const auto option : absl::StrSplit(fields.back(), ',')) {
        if (option == "nolock" || option == "local_lock=all" || option == "nobrl") {
          return std::string(option);
        }
      }
    }
  }
  return "";
}

}  // namespace hotframe
