#include "agent/php/php_thread.h"

namespace hotframe::php {

PhpThread::PhpThread(const EngineWork& work, bool native)
    : jitSetting_(static_cast<const zend_ini_entry*>(
          zend_hash_str_find_ptr(EG(ini_directives), ZEND_STRL("opcache.jit")))),
      stack_{executorGlobals(), work},
      interruptFlag_(EG(vm_interrupt)) {
  if (native) {
    ownNotes_.emplace(stack_, opcache_);
  }
}

// A fault stays, as the compiled code does.
void PhpThread::checkEngine() noexcept {
  if (jitSetting_ != nullptr && jitSetting_->modified != 0 && fault_.empty()) {
    fault_ = interruptFault(runningEngine());
    interruptible_ = fault_.empty();
  }
}

agent::NotedStack PhpThread::note(std::span<agent::NotedFrame> storage) noexcept {
  return mayBeInterrupted() ? tickerNotes_.noteTop(storage) : tickerNotes_.noteWholeStack();
}

agent::NotedStack PhpThread::noteInSignal(std::span<agent::NotedFrame> storage) noexcept {
  return mayBeInterrupted() ? ownNotes_->noteTop(storage) : ownNotes_->noteWholeStack();
}

}  // namespace hotframe::php
