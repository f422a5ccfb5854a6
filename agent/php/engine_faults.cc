#include "agent/php/engine_faults.h"

#include "agent/php/engine.h"

// After PHP's own headers.
#include <zend_observer.h>
#include <zend_vm.h>

namespace hotframe::php {
namespace {

std::string_view ini(std::string_view name) {
  return view(zend_ini_string(name.data(), name.size(), 0));
}

bool is(std::string_view value, std::string_view word) {
  return zend_binary_strcasecmp(value.data(), value.size(), word.data(), word.size()) == 0;
}

bool isOn(std::string_view value) {
  return value == "1" || is(value, "on") || is(value, "yes") || is(value, "true");
}

bool canJit() {
  const std::string_view buffer = ini("opcache.jit_buffer_size");
  return !buffer.empty() && buffer != "0" && isOn(ini("opcache.enable")) &&
         (view(sapi_module.name) != "cli" || isOn(ini("opcache.enable_cli")));
}

JitMode jitMode(const char* text) {
  if (text == nullptr) {
    return {};
  }
  const std::string_view mode = text;
  if (is(mode, "tracing") || isOn(mode)) {
    return {1254};
  }
  return {is(mode, "function") ? 1205 : std::strtol(text, nullptr, 10)};
}

}  // namespace

Engine runningEngine() noexcept {
  const zval* version = zend_get_constant_str(ZEND_STRL("PHP_VERSION_ID"));
  Engine engine{version != nullptr ? Z_LVAL_P(version) : PHP_VERSION_ID};
  if (canJit()) {
    // Code that other pools compiled as php.ini says runs here too.
    char* configured = nullptr;
    cfg_get_string("opcache.jit", &configured);
    for (const JitMode mode :
         {jitMode(zend_ini_string(ZEND_STRL("opcache.jit"), 0)), jitMode(configured)}) {
      engine.tracingJit |= mode.traces();
      engine.tracingJitWithRegisters |= mode.traces() && mode.keepsRegistersInLoops();
      engine.functionJitWithRegisters |= !mode.traces() && mode.keepsRegistersInLoops();
    }
  }
#if PHP_VERSION_ID >= 80400
  engine.observed = ZEND_OBSERVER_ENABLED;
#endif
#if PHP_VERSION_ID >= 80500
  engine.tailCalls = zend_vm_kind() == ZEND_VM_KIND_TAILCALL;
#endif
  return engine;
}

}  // namespace hotframe::php
