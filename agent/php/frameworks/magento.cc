// Magento's controllers. A route is the class, or in Magento 1 and OpenMage the method, that the
// router has found for the path. Pages that do not exist go by their status.

#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/route_watch.h"
#include "agent/php/frameworks/signs.h"
#include "proto/route_shape.h"

namespace hotframe::php::magento {
namespace {

// Its factory checks the class of each action that it makes. The framework's own actions only send
// the request on, as from a product's address to its controller.
void onAction(LiveFrame call) noexcept {
  if (call.caller().is(R"(Magento\Framework\App\ActionFactory)", "create") && awaitsRoute()) {
    std::string_view action = call.argument(0).text();
    action.remove_prefix(action.starts_with('\\') ? 1 : 0);
    if (!action.starts_with(R"(Magento\Framework\)") &&
        action.find(R"(\Noroute\)") == action.npos) {
      offerRoute({action});
    }
  }
}

// The client has chosen the case of the method's name, so it is taken from the class.
void onDispatch(LiveFrame call) noexcept {
  const zend_object* controller = call.argument(0).object();
  if (controller == nullptr ||
      !call.caller().is("Mage_Core_Controller_Varien_Action", "dispatch")) {
    return;
  }
  const std::string_view asked = call.argument(1).text();
  if (route::isListed(asked, "norouteaction") || !awaitsRoute()) {
    return;
  }
  forEachPointer<zend_function>(controller->ce->function_table, [&](const zend_function& method) {
    const std::string_view name = view(method.common.function_name);
    if (std::ranges::equal(name, asked, {}, route::toLower, route::toLower)) {
      offerRoute({view(controller->ce->name), "::", name});
    }
  });
}

}  // namespace

void watchRoutes() noexcept {
  lookBefore<onAction>("is_subclass_of");
  lookBefore<onDispatch>("method_exists");
}

}  // namespace hotframe::php::magento
