#include "agent/core/context/app_root.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "agent/core/context/label_set.h"
#include "proto/cut_text.h"
#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

namespace fs = std::filesystem;

// Empty if it does not resolve. fs::canonical would call malloc, which the collector must not.
fs::path realPathOf(const fs::path& path) {
  std::array<char, PATH_MAX> real{};
  return ::realpath(path.c_str(), real.data()) != nullptr ? real.data() : "";
}

std::optional<fs::path> composerFolderAbove(fs::path path) {
  std::error_code ignored;
  while (path.has_relative_path()) {
    path = path.parent_path();
    // A server's script may come with a package, as Octane's does.
    if (path.parent_path().parent_path().filename() != "vendor" &&
        fs::exists(path / "composer.json", ignored)) {
      return path;
    }
  }
  return std::nullopt;
}

// Such as 42, v1.4, r7, 20240131-1200, 3f2a9c1, shop-2, release_17 and shop-blue.
bool isNameOfARelease(std::string_view name) {
  const std::string_view lastWord = name.substr(name.find_last_of("-_.") + 1);
  const auto digit =
      static_cast<std::size_t>(std::ranges::find_if(lastWord, route::isDigit) - lastWord.begin());
  if (digit == lastWord.size()) {
    return route::isListed(lastWord, "blue green old new");
  }
  const auto isOfATime = [](char c) { return route::isDigit(c) || c == 'T' || c == 'Z'; };
  return (lastWord.size() >= 7 && std::ranges::all_of(lastWord, route::isHex)) ||
         (std::ranges::all_of(lastWord.substr(digit), isOfATime) &&
          (digit == 0 || route::isListed(lastWord.substr(0, digit),
                                         "v r rc rel rev release version build deploy app")));
}

// As deployment tools lay it out: in a folder of releases, or beside the one that a link leads to.
bool liesAmongReleases(const fs::path& folder) {
  const fs::path parent = folder.parent_path();
  if (route::isListed(parent.filename().native(), "releases deploys deployments revisions")) {
    return true;
  }
  std::error_code ignored;
  return std::ranges::any_of(std::array{parent, parent.parent_path()}, [&](const fs::path& place) {
    const fs::path link = place / "current";
    return fs::is_symlink(link, ignored) && realPathOf(link).parent_path() == parent;
  });
}

bool hasFrontPage(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "index.php", ignored) ||
         fs::exists(folder / "public/index.php", ignored);
}

// Without this, each deploy into a new folder would make every function a new one. A name alone
// counts only for the application's own folder, and the outermost wins, since api/v1 is no release.
std::optional<fs::path> releaseFolderAbove(const fs::path& script) {
  constexpr std::string_view kInnerFolders =
      "api app bin cli cron docroot htdocs html public public_html scripts src web webroot www";
  std::optional<fs::path> named;
  bool isOwn = true;
  for (fs::path folder = script.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (liesAmongReleases(folder)) {
      return folder;
    }
    const std::string name = folder.filename();
    const bool isNamed = isNameOfARelease(name);
    if (isNamed && (isOwn || hasFrontPage(folder))) {
      named = folder;
    }
    isOwn = isOwn && (route::isListed(name, kInnerFolders) ||
                      (isNamed && folder.parent_path().filename() == "api"));
  }
  return named;
}

// Folders inside a site have an index.php too, as WordPress's do, so it is the last in a row.
std::optional<fs::path> siteFolderAbove(const fs::path& script) {
  std::optional<fs::path> site;
  for (fs::path folder = script.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (hasFrontPage(folder)) {
      site = folder;
    } else if (site) {
      break;
    }
  }
  return site;
}

// After a deploy, workers go on running the old release until their caches expire, and the symlink
// no longer says where that is. It is the folder that differs from the link's target only in the
// name of the release.
fs::path releaseHolding(const fs::path& script, const fs::path& configured, const fs::path& real) {
  const auto [inReal, inScript] =
      std::mismatch(real.begin(), real.end(), script.begin(), script.end());
  if (inReal == real.end() || inScript == script.end()) {
    return real;
  }
  std::error_code ignored;
  fs::path link = configured;
  while (link.has_relative_path() && !fs::is_symlink(link, ignored)) {
    link = link.parent_path();
  }
  const fs::path target = realPathOf(link);
  if (!link.has_relative_path() ||
      std::distance(target.begin(), target.end()) != std::distance(real.begin(), inReal) + 1) {
    return real;
  }
  fs::path sibling = target.parent_path() / *inScript;
  std::for_each(std::next(inReal), real.end(), [&](const fs::path& part) { sibling /= part; });
  return script.native().starts_with(sibling.native() + "/") ? sibling : real;
}

}  // namespace

AppRoot AppRoot::find(std::string_view configured, std::string_view script) {
  if (configured.empty()) {
    std::optional<fs::path> folder = composerFolderAbove(script);
    folder = folder ? folder : releaseFolderAbove(script);
    if (folder) {
      return AppRoot(*folder);
    }
    AppRoot site(siteFolderAbove(script).value_or("/"));
    site.isSite_ = true;
    return site.prefix_.empty() ? AppRoot() : site;
  }
  const fs::path real = realPathOf(configured);
  // PHP names files by their real paths, so none would lie under a folder that does not resolve.
  return real.empty() ? AppRoot() : AppRoot(releaseHolding(script, configured, real));
}

std::string_view AppRoot::release() const {
  const std::string_view folder = std::string_view(prefix_).substr(0, prefix_.size() - 1);
  return cutText(isSite_ ? folder : folder.substr(folder.rfind('/') + 1), LabelSet::kMaxBytes);
}

}  // namespace hotframe::agent
