// MediaWiki's actions, special pages and API modules. It loads its classes as it goes, so each file
// is a chance to find the frame that runs one of them.

#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/live_values.h"
#include "agent/php/request_life.h"

namespace hotframe::php::mediawiki {
namespace {

using When = RouteWatch::When;

// Releases from 1.41 on have moved these classes into namespaces.
bool isOfClass(LiveFrame frame, std::string_view name) {
  const std::string_view whole = frame.className();
  return whole.substr(whole.rfind('\\') + 1) == name;
}

// Each name is that of an object which MediaWiki has made, so it is one that the wiki has.
bool offerRouteOf(LiveFrame frame) {
  const auto offer = [](std::string_view prefix, Value name) {
    if (!name.text().empty()) {
      offerRoute({prefix, name.text()});
    }
    return !name.text().empty();
  };
  const std::string_view method = frame.method();
  if (method == "run" && isOfClass(frame, "SpecialPage")) {
    return offer("Special:", frame.self().property("mName"));
  }
  if (method == "performAction" && frame.variable("action").object() != nullptr) {
    return offer("/index.php?action=", frame.variable("actionName"));
  }
  return method == "executeAction" && isOfClass(frame, "ApiMain") &&
         !frame.self().property("mInternalMode").isTrue() &&
         offer("/api.php?action=", frame.variable("module").property("mModuleName"));
}

void look(When now) noexcept {
  if (now == When::kAtTheEnd) {
    if (!awaitsRoute()) {
      offerNotFoundIf404();
    }
    return;
  }
  for (LiveFrame frame = LiveFrame::top(); frame; frame = frame.caller()) {
    if (offerRouteOf(frame)) {
      return currentThread().routeWatch().lookOnlyAtTheEnd();
    }
  }
}

}  // namespace

void started() noexcept {
  const agent::Sampler* sampler = currentThread().sampler();
  if (awaitsRoute() && (sampler->work().script.ends_with("/index.php") ||
                        sampler->work().script.ends_with("/api.php"))) {
    currentThread().routeWatch().lookAgain(When::kAtTicks, look);
  }
}

// Most files are loaded before this, while it sets itself up.
void reachedEntryPoint() noexcept { currentThread().routeWatch().lookAlsoAtFiles(look); }

}  // namespace hotframe::php::mediawiki
