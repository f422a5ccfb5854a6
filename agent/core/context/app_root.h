// The folder that an application's paths are stored relative to.
#pragma once

#include <string>
#include <string_view>

namespace hotframe::agent {

class AppRoot {
 public:
  // Leaves paths as they are.
  AppRoot() = default;
  // `script` is a real path. Without a `configured` folder, the root is the nearest folder above
  // the script with a composer.json, or else the one that looks like a release's, or else
  // the site's, which has its index.php.
  // Looks at the file system, so not for the application's thread.
  static AppRoot find(std::string_view configured, std::string_view script);

  // The folder's own name, which a deploy by symlink changes. A site's is its whole path, which
  // also tells where its source is. Empty if there is no root.
  std::string_view release() const;
  // The folder and a slash, or empty if there is no root.
  std::string_view prefix() const { return prefix_; }

  bool operator==(const AppRoot&) const = default;

 private:
  explicit AppRoot(const std::string& folder) : prefix_(folder == "/" ? "" : folder + "/") {}

  std::string prefix_;
  bool isSite_ = false;
};

}  // namespace hotframe::agent
