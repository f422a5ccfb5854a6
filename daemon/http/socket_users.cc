#include "daemon/http/socket_users.h"

#include <endian.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <vector>

namespace hotframe {
namespace {

struct Grant {
  unsigned tag;
  unsigned permissions;
  id_t id = 0;
};

std::vector<gid_t> groupsOf(uid_t user) {
  std::vector<char> text(std::size_t{64} << 10);
  passwd entry{};
  passwd* found = nullptr;
  if (::getpwuid_r(user, &entry, text.data(), text.size(), &found) != 0 || found == nullptr) {
    return {};
  }
  int count = NGROUPS_MAX;
  std::vector<gid_t> groups(count);
  groups.resize(std::max(::getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count), 0));
  return groups;
}

// The file's access control list, or its mode as one. Empty if the list cannot be read.
std::vector<Grant> grantsOf(const std::filesystem::path& path, mode_t mode) {
  struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 1024> entries;
  } list{};
  const ssize_t size = ::getxattr(path.c_str(), "system.posix_acl_access", &list, sizeof list);
  if (size < 0 && (errno == ENODATA || errno == ENOTSUP)) {
    return {{ACL_USER_OBJ, mode >> 6}, {ACL_GROUP_OBJ, mode >> 3}, {ACL_OTHER, mode}};
  }
  std::vector<Grant> grants;
  for (const auto& entry : list.entries) {
    if (entry.e_tag != 0) {
      grants.push_back({le16toh(entry.e_tag), le16toh(entry.e_perm), le32toh(entry.e_id)});
    }
  }
  return grants;
}

// The first class that the user is in decides: owner, named user, groups, others.
bool isPermitted(uid_t user, const std::vector<gid_t>& groups, const std::filesystem::path& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0) {
    return false;
  }
  const unsigned wanted = S_ISDIR(file.st_mode) ? ACL_EXECUTE : ACL_WRITE;
  // With a list, the mode's bits for the group are its mask.
  const bool maskAllows = (file.st_mode >> 3 & wanted) != 0;
  std::optional<bool> byGroups;
  for (const auto& [tag, permissions, id] : grantsOf(path, file.st_mode)) {
    const bool allows = (permissions & wanted) != 0;
    if (tag == ACL_USER_OBJ && file.st_uid == user) {
      return allows;
    }
    if (tag == ACL_USER && id == user) {
      return allows && maskAllows;
    }
    if ((tag == ACL_GROUP_OBJ || tag == ACL_GROUP) &&
        std::ranges::count(groups, tag == ACL_GROUP ? id : file.st_gid) > 0) {
      byGroups = byGroups.value_or(false) || (allows && maskAllows);
    }
    if (tag == ACL_OTHER) {
      return byGroups.value_or(allows);
    }
  }
  return false;
}

}  // namespace

bool mayConnect(uid_t user, const std::string& socketPath) {
  std::error_code error;
  auto path = std::filesystem::canonical(socketPath, error);
  const auto groups = groupsOf(user);
  for (; !error && isPermitted(user, groups, path); path = path.parent_path()) {
    if (!path.has_relative_path()) {
      return true;
    }
  }
  return false;
}

}  // namespace hotframe
