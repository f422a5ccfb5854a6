#include "agent/php/frameworks/frameworks.h"

#include <array>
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
    Landmark{"/Input/ArgvInput.php", expectCommand},
    Landmark{"/WP_CLI/Runner.php", expectCommand},
};

// A request loads hundreds of files. The last letters before ".php" rule out nearly all of them.
constexpr std::size_t kTailBytes = 8;
constexpr std::uint64_t bitOfTail(std::string_view path) {
  const auto byte = [&](std::size_t index) {
    return std::uint32_t{static_cast<unsigned char>(path[path.size() - kTailBytes + index])}
           << 8 * index;
  };
  return std::uint64_t{1} << ((byte(0) | byte(1) | byte(2) | byte(3)) * 0x9e3779b1U >> 26);
}

constexpr std::uint64_t kLandmarkTails = [] {
  std::uint64_t bits = 0;
  for (const Landmark& landmark : kLandmarks) {
    bits |= bitOfTail(landmark.file);
  }
  return bits;
}();

[[gnu::noinline]] void lookForLandmark(std::string_view path) {
  for (const Landmark& landmark : kLandmarks) {
    if (bitOfTail(path) == bitOfTail(landmark.file) && path.ends_with(landmark.file)) {
      landmark.reached();
    }
  }
}

}  // namespace

void watchFrameworks() noexcept {
  if (view(sapi_module.name) == "cli") {
    laravel::watchQueue();
    symfony::watchConsole();
    symfony::watchMessenger();
    wordpress::watchCommands();
  } else {
    laravel::watchRoutes();
    symfony::watchRoutes();
    slim::watchRoutes();
    wordpress::watchRoutes();
  }
}

void stopWatchingFrameworks() noexcept { symfony::stopWatchingMessenger(); }

void frameworkFileLoaded(const zend_op_array& script) noexcept {
  const std::string_view path = view(script.filename);
  if (Templates::mayBeCompiled(path)) {
    currentThread().sourceNames().templates().fileLoaded(script);
  }
  if (path.size() >= kTailBytes && (bitOfTail(path) & kLandmarkTails) != 0) {
    lookForLandmark(path);
  }
  currentThread().routeWatch().lookIfDue(RouteWatch::When::kAtFiles);
}

}  // namespace hotframe::php
