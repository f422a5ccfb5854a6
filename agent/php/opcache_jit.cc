#include "agent/php/opcache_jit.h"

#include <pthread.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "agent/core/delivery/jit_files.h"
#include "agent/php/engine.h"

namespace hotframe::php {
namespace {

constexpr long kDebugPerfMap = 0x10;
constexpr long kDebugJitdump = 0x20;  // which writes a map too

// Opcache lets nothing change these bits after start-up.
long debugFlags = 0;
bool perfMapIsOurs = false;

// Without the map, PHP's JIT gives its code no names.
void askForPerfMap(zend_ini_entry& setting) {
  const std::string text = std::to_string(debugFlags | kDebugPerfMap);
  zend_string* value = zend_string_init_interned(text.data(), text.size(), true);
  if (setting.on_modify(&setting, value, setting.mh_arg1, setting.mh_arg2, setting.mh_arg3,
                        ZEND_INI_STAGE_STARTUP) == SUCCESS) {
    setting.value = value;
    debugFlags |= kDebugPerfMap;
    perfMapIsOurs = true;
  }
}

}  // namespace

void watchJitFiles(bool nativeSamples) noexcept {
  zend_ini_entry* setting = iniEntry("opcache.jit_debug");
  const bool isSet = setting != nullptr && setting->value != nullptr;
  debugFlags = isSet ? std::strtol(ZSTR_VAL(setting->value), nullptr, 0) : 0;
  if (nativeSamples && isSet && (debugFlags & (kDebugPerfMap | kDebugJitdump)) == 0) {
    askForPerfMap(*setting);
  }
  // An Apache reload starts PHP again, and fork handlers cannot be removed.
  static bool watching = false;
  if (debugFlags != 0 && !std::exchange(watching, true)) {
    pthread_atfork(keepJitFiles, nullptr, nullptr);
  }
}

void keepJitFiles() noexcept {
  if ((debugFlags & (kDebugPerfMap | kDebugJitdump)) != 0) {
    agent::keepJitFile(agent::JitFileKind::kPerfMap, !perfMapIsOurs);
  }
  if ((debugFlags & kDebugJitdump) != 0) {
    agent::keepJitFile(agent::JitFileKind::kJitdump);
  }
}

}  // namespace hotframe::php
