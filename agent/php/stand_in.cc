#include "agent/php/stand_in.h"

#include <string>

#include "agent/core/agent.h"
#include "agent/php/configuration.h"
#include "agent/php/error_log.h"

// Everything here runs inside a PHP of unknown release. It relies only on the layouts of a module
// entry and a hash table, and on the server API's name, which have not moved since PHP 7.3.

namespace hotframe::php {
namespace {

zend_result reportMismatch(int /*type*/, int /*moduleNumber*/) {
  if (loadedModule("hotframe") != nullptr) {
    return SUCCESS;  // one that fits was loaded later
  }
  try {
    const zend_module_entry* host = loadedModule("standard");  // which has PHP's own version
    const std::string reason = std::string("this is PHP ") + host->version + " (" + host->build_id +
                               "), but hotframe.so was built for PHP " PHP_VERSION
                               " (" ZEND_MODULE_BUILD_ID
                               "): build it with -DPHP_CONFIG= and this PHP's php-config";
    const agent::Settings settings = agent::parseSettings(Configuration::fromEnvironmentAlone());
    if (!agent::Agent::refuse(settings, {"php", host->version, sapi_module.name}, reason)) {
      logOnce(reason);
    }
  } catch (const std::exception& error) {
    logOnce(error.what());
  }
  return SUCCESS;
}

}  // namespace

zend_module_entry* standInFor(const zend_module_entry& module) noexcept {
  const zend_module_entry* core = loadedModule("core");
  const bool fits = core != nullptr && view(core->build_id) == module.build_id;
  if (core == nullptr || (fits && loadedModule(module.name) == nullptr)) {
    return nullptr;
  }

  // PHP keeps using the entry and its name until it ends.
  struct StandIn {
    zend_module_entry entry{};
    std::string name = "hotframe_unused_" + std::to_string(module_registry.nNumOfElements);
  };
  try {
    auto* standIn = new StandIn;
    zend_module_entry& entry = standIn->entry;
    entry.size = sizeof entry;
    entry.zend_api = core->zend_api;
    entry.zend_debug = core->zend_debug;
    entry.zts = core->zts;
    entry.build_id = core->build_id;
    entry.name = standIn->name.c_str();
    entry.version = module.version;
    entry.module_startup_func = fits ? nullptr : reportMismatch;
    return &entry;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace hotframe::php
