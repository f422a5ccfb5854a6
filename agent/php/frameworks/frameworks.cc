#include "agent/php/frameworks/frameworks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "agent/php/request_life.h"

namespace hotframe::php {
namespace {

// So that the command's name also covers the samples of its start-up.
void expectCommand() noexcept {
  currentThread().withSampler([](agent::Sampler& sampler) { sampler.expectRoutes(); });
}

struct Landmark {
  std::string_view file;
  void (*reached)() noexcept;
};

constexpr std::array kLandmarks{
    Landmark{"/wp-settings.php", wordpress::started},
    Landmark{"/wp-includes/default-filters.php", wordpress::loadedHooks},
    Landmark{"/wp-admin/includes/admin.php", wordpress::reachedAdmin},
    Landmark{"/wp-admin/admin-header.php", wordpress::reachedAdmin},
    Landmark{"/wp-includes/template-loader.php", wordpress::reachedTemplate},
    Landmark{"/includes/WebStart.php", mediawiki::started},
    Landmark{"/includes/MediaWiki.php", mediawiki::reachedEntryPoint},
    Landmark{"/MediaWikiEntryPoint.php", mediawiki::reachedEntryPoint},
    Landmark{"/ApiMain.php", mediawiki::reachedEntryPoint},
    Landmark{"/Input/ArgvInput.php", expectCommand},
    Landmark{"/WP_CLI/Runner.php", expectCommand},
};

// A request loads hundreds of files. The four letters before ".php" rule out nearly all of them.
constexpr std::size_t kTailBytes = 8;
constexpr std::uint32_t tailOf(std::string_view path) {
  const char* tail = path.data() + path.size() - kTailBytes;
  return std::bit_cast<std::uint32_t>(std::array{tail[0], tail[1], tail[2], tail[3]});
}
constexpr std::size_t slotOf(std::uint32_t tail) { return tail * 0x9e3779b1U >> 26; }

constexpr auto kLandmarkTails = [] {
  std::array<std::uint32_t, 64> tails{};
  for (const Landmark& landmark : kLandmarks) {
    tails[slotOf(tailOf(landmark.file))] = tailOf(landmark.file);
  }
  return tails;
}();

constexpr bool mayBeLandmark(std::string_view path) {
  return path.size() >= kTailBytes && kLandmarkTails[slotOf(tailOf(path))] == tailOf(path);
}
static_assert(std::ranges::all_of(kLandmarks, mayBeLandmark, &Landmark::file), "two share a slot");

[[gnu::noinline]] void lookForLandmark(std::string_view path) {
  for (const Landmark& landmark : kLandmarks) {
    if (path.ends_with(landmark.file)) {
      landmark.reached();
    }
  }
}

}  // namespace

void watchFrameworks() noexcept {
  // These also run in Swoole and RoadRunner, which to PHP are the command line.
  laravel::watchRoutes();
  symfony::watchRoutes();
  slim::watchRoutes();
  if (view(sapi_module.name) == "cli") {
    laravel::watchQueue();
    symfony::watchConsole();
    symfony::watchMessenger();
    wordpress::watchCommands();
  } else {
    magento::watchRoutes();
    wordpress::watchRoutes();
  }
}

void frameworkFileLoaded(const zend_op_array& script, std::string_view asked) noexcept {
  if (Templates::mayBeCompiled(asked)) {
    currentThread().sourceNames().templates().fileLoaded(script);
  }
  if (mayBeLandmark(asked)) {
    lookForLandmark(view(script.filename));
  }
  currentThread().routeWatch().lookIfDue(RouteWatch::When::kAtFiles);
}

}  // namespace hotframe::php
