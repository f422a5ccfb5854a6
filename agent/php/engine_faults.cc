#include "agent/php/engine_faults.h"

#include <sys/mman.h>

#include <atomic>
#include <new>
#include <utility>

#include "agent/php/interrupts.h"

// After PHP's own headers.
#include <zend_vm.h>

namespace hotframe::php {
namespace {

Engine runningEngine;
// In memory that a server's workers share, as they share the JIT's code. A pool or a script that
// changes the mode says so here before it has compiled anything, even if it is not sampled itself.
std::atomic<unsigned>* sharedJitUses;
decltype(zend_ini_entry::on_modify) plainSetJitMode;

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

void noteJitMode(const zend_string* setting) {
  const std::string_view mode = view(setting);
  if (is(mode, "tracing") || isOn(mode)) {
    *sharedJitUses |= usesOfJitMode(1254);
  } else if (!mode.empty()) {
    *sharedJitUses |= usesOfJitMode(is(mode, "function") ? 1205 : std::atol(ZSTR_VAL(setting)));
  }
}

ZEND_INI_MH(onSetJitMode) {
  const auto result = plainSetJitMode(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage);
  if (result == SUCCESS) {
    noteJitMode(new_value);
  }
  return result;
}

}  // namespace

void watchEngine() noexcept {
  // It may be an older release than the one built for.
  const zval* version = zend_get_constant_str(ZEND_STRL("PHP_VERSION_ID"));
  runningEngine = {version != nullptr ? Z_LVAL_P(version) : PHP_VERSION_ID};
#if PHP_VERSION_ID >= 80500
  runningEngine.tailCalls = zend_vm_kind() == ZEND_VM_KIND_TAILCALL;
#endif

  // An Apache reload comes here again, while the old workers still use the old page.
  constexpr std::size_t kBytes = sizeof *sharedJitUses;
  if (sharedJitUses != nullptr) {
    munmap(sharedJitUses, kBytes);
  }
  void* page = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  sharedJitUses = page != MAP_FAILED ? new (page) std::atomic<unsigned>(0) : nullptr;
  zend_ini_entry* setting = iniEntry("opcache.jit");
  if (sharedJitUses != nullptr && setting != nullptr && canJit()) {
    noteJitMode(setting->value);
    plainSetJitMode = std::exchange(setting->on_modify, onSetJitMode);
  }
}

std::string_view reasonNotToInterrupt() noexcept {
  if (sharedJitUses == nullptr) {
    return "the extension was loaded too late to see how PHP's JIT is used: load it in php.ini";
  }
  if (interruptsAreShared()) {
    return "another extension handles PHP's interrupts, and would be disturbed by more of them";
  }
  Engine engine = runningEngine;
  engine.jitUses = *sharedJitUses;
  return interruptFault(engine);
}

}  // namespace hotframe::php
