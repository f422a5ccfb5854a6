// Whose code a file is, by its path alone. The agent asks with absolute paths, to find the
// application's frame behind a call, and the daemon with the relative ones that it has stored.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace hotframe::package {

enum class Kind : unsigned char { kApplication, kPlugin, kTheme, kModule, kLibrary, kCore };

struct Package {
  Kind kind = Kind::kApplication;
  std::string_view name;  // empty for the application
  // False in libraries and a framework's core, also in a library that a plugin brings along.
  bool isOwn = true;
};

namespace detail {

// What follows the first of these runs of folders that the path has.
inline std::optional<std::string_view> after(std::string_view path,
                                             std::initializer_list<std::string_view> places) {
  for (const std::string_view folders : places) {
    for (std::size_t at = 0; (at = path.find(folders, at)) != path.npos; ++at) {
      if (at == 0 || path[at - 1] == '/') {
        return path.substr(at + folders.size());
      }
    }
  }
  return std::nullopt;
}

// That many folders from the start, or else the file.
inline std::string_view leading(std::string_view path, int folders) {
  std::size_t end = path.find('/');
  for (; folders > 1 && end != path.npos && path.find('/', end + 1) != path.npos; --folders) {
    end = path.find('/', end + 1);
  }
  return path.substr(0, end);
}

inline std::optional<Package> libraryOf(std::string_view path) {
  // Laravel copies a package's views and texts there for the application to change.
  const auto vendor =
      after(path, {"views/vendor/", "lang/vendor/"}) ? std::nullopt : after(path, {"vendor/"});
  if (vendor) {
    const std::string_view name = leading(*vendor, 2);
    return Package{Kind::kLibrary, name.find('/') == name.npos ? "composer" : name, false};
  }
  if (const auto rest = after(path, {"usr/share/php/", "usr/share/pear/", "includes/libs/"})) {
    return Package{Kind::kLibrary, leading(*rest, 1), false};
  }
  return std::nullopt;
}

inline std::optional<Package> extensionOf(std::string_view path) {
  if (const auto rest = after(path, {"wp-content/plugins/", "web/app/plugins/", "mu-plugins/"})) {
    return Package{Kind::kPlugin, leading(*rest, 1)};
  }
  if (const auto rest = after(
          path, {"wp-content/themes/", "web/app/themes/", "themes/contrib/", "themes/custom/"})) {
    return Package{Kind::kTheme, leading(*rest, 1)};
  }
  if (const auto rest = after(path, {"modules/contrib/", "modules/custom/"})) {
    return Package{Kind::kModule, leading(*rest, 1)};
  }
  if (const auto rest = after(path, {"app/code/"}); rest && !rest->starts_with("core/")) {
    return Package{Kind::kModule, leading(*rest, 2)};
  }
  // MediaWiki's. These folders have common names, so they count only at the top.
  const std::string_view top = after(path, {"mediawiki/"}).value_or(path);
  for (const std::string_view folder : {"extensions/", "extensions-core/", "skins/"}) {
    if (top.starts_with(folder) && top.find('/', folder.size()) != top.npos) {
      return Package{folder == "skins/" ? Kind::kTheme : Kind::kModule,
                     leading(top.substr(folder.size()), 1)};
    }
  }
  return std::nullopt;
}

inline std::optional<Package> coreOf(std::string_view path) {
  constexpr std::array<std::string_view, 13> kWordPressFiles{
      "wp-activate.php", "wp-blog-header.php", "wp-comments-post.php", "wp-config.php",
      "wp-cron.php",     "wp-links-opml.php",  "wp-load.php",          "wp-login.php",
      "wp-mail.php",     "wp-settings.php",    "wp-signup.php",        "wp-trackback.php",
      "xmlrpc.php"};
  if (after(path, {"wp-includes/", "wp-admin/"}) ||
      std::ranges::count(kWordPressFiles, path.substr(path.rfind('/') + 1)) > 0) {
    return Package{Kind::kCore, "wordpress", false};
  }
  constexpr std::array<std::string_view, 5> kInDrupal{
      "core/includes/", "core/lib/Drupal", "core/modules/", "core/profiles/", "core/themes/"};
  if (after(path, {"core/lib/Drupal/", "web/core/", "docroot/core/"}) ||
      std::ranges::any_of(kInDrupal, [&](auto start) { return path.starts_with(start); })) {
    return Package{Kind::kCore, "drupal", false};
  }
  if (after(path, {"app/code/core/", "app/Mage.php", "lib/Mage/", "lib/Varien/", "lib/Zend/"})) {
    return Package{Kind::kCore, "magento", false};
  }
  // Symfony's container and Magento's interceptors.
  const auto cache = after(path, {"var/cache/"});
  if ((cache && cache->find("/Container") != cache->npos) || after(path, {"generated/code/"})) {
    return Package{Kind::kCore, "generated", false};
  }
  return std::nullopt;
}

}  // namespace detail

// The name is a part of `path`, or a constant.
inline Package of(std::string_view path) {
  const auto library = detail::libraryOf(path);
  // A library that a plugin brings along is a part of the plugin.
  const std::string_view outer = library ? path.substr(0, path.rfind("vendor/")) : path;
  if (auto extension = detail::extensionOf(outer); extension && !detail::libraryOf(outer)) {
    extension->isOwn = !library;
    return *extension;
  }
  return library ? *library : detail::coreOf(path).value_or(Package{});
}

// Where a first script such as index.php hands the request to its framework. The script is then
// only the framework's door, whoever wrote it, and is not to blame for what happens beneath.
inline bool isKernel(std::string_view path) {
  constexpr std::array<std::string_view, 13> kEnds{"wp-blog-header.php",
                                                   "app/Mage.php",
                                                   "framework/App/Bootstrap.php",
                                                   "Drupal/Core/DrupalKernel.php",
                                                   "Illuminate/Foundation/Application.php",
                                                   "Illuminate/Foundation/Console/Kernel.php",
                                                   "Illuminate/Foundation/Http/Kernel.php",
                                                   "vendor/autoload_runtime.php",
                                                   "HttpKernel/Kernel.php",
                                                   "HttpKernel/HttpKernel.php",
                                                   "http-kernel/Kernel.php",
                                                   "http-kernel/HttpKernel.php",
                                                   "Slim/App.php"};
  return std::ranges::any_of(kEnds, [&](std::string_view end) { return path.ends_with(end); });
}

}  // namespace hotframe::package
