#include "agent/php/interrupts.h"

#include <utility>

namespace hotframe::php {
namespace {

using InterruptHandler = decltype(zend_interrupt_function);

void (*tickHandler)();
InterruptHandler earlierHandler;

// pcntl's handler runs the waiting signal handlers whenever it is called, which the program allows
// only with pcntl_async_signals(true).
struct {
  decltype(zend_module_entry::module_startup_func) start;
  InterruptHandler handler;
  zif_handler asyncSignals;
} pcntl;

zend_result startPcntlOutsideTheChain(int type, int moduleNumber) {
  const zend_internal_function* asyncSignals = builtInFunction("pcntl_async_signals");
  if (asyncSignals == nullptr) {
    return pcntl.start(type, moduleNumber);
  }
  const InterruptHandler others = std::exchange(zend_interrupt_function, nullptr);
  const zend_result result = pcntl.start(type, moduleNumber);
  pcntl.handler = std::exchange(zend_interrupt_function, others);
  pcntl.asyncSignals = asyncSignals->handler;
  return result;
}

bool signalsAreAsynchronous() {
  zend_execute_data withoutArguments{};
  zval answer{};
  pcntl.asyncSignals(&withoutArguments, &answer);
  return Z_TYPE(answer) == IS_TRUE;
}

void onInterrupt(zend_execute_data* frame) {
  tickHandler();
  if (pcntl.handler != nullptr && signalsAreAsynchronous()) {
    pcntl.handler(frame);
  }
  if (earlierHandler != nullptr) {
    earlierHandler(frame);
  }
}

}  // namespace

void takePcntlOutOfTheChain() noexcept {
  zend_module_entry* module = loadedModule("pcntl");
  if (module != nullptr && module->module_started == 0 &&
      module->module_startup_func != startPcntlOutsideTheChain) {
    pcntl.start = std::exchange(module->module_startup_func, startPcntlOutsideTheChain);
  }
}

void installInterruptHandler(void (*onTick)()) noexcept {
  tickHandler = onTick;
  earlierHandler = std::exchange(zend_interrupt_function, onInterrupt);
}

void removeInterruptHandler() noexcept {
  pcntl.handler = nullptr;
  if (zend_interrupt_function == onInterrupt) {
    zend_interrupt_function = earlierHandler;
  }
}

bool interruptsAreShared() noexcept {
  return earlierHandler != nullptr || loadRacy(zend_interrupt_function) != onInterrupt;
}

}  // namespace hotframe::php
