// Stands in for an extension that uses PHP's interrupt flag too, such as Swoole's scheduler.
// NEIGHBOUR_HOOKS=startup makes it install its handler as PHP starts.
//
//   neighbour_hook()        installs the handler now
//   neighbour_interrupt()   raises the flag, and returns how many interrupts the handler has seen

#include <php.h>

#include <cstdlib>
#include <utility>

namespace {

decltype(zend_interrupt_function) earlierHandler;
zend_long seen = 0;

void onInterrupt(zend_execute_data* frame) {
  ++seen;
  if (earlierHandler != nullptr) {
    earlierHandler(frame);
  }
}

void ZEND_FASTCALL zif_neighbour_hook(zend_execute_data* /*call*/, zval* /*result*/) {
  earlierHandler = std::exchange(zend_interrupt_function, onInterrupt);
}

void ZEND_FASTCALL zif_neighbour_interrupt(zend_execute_data* /*call*/, zval* result) {
  *reinterpret_cast<volatile bool*>(&EG(vm_interrupt)) = true;
  ZVAL_LONG(result, seen);
}

zend_result startModule(int /*type*/, int /*moduleNumber*/) {
  if (std::getenv("NEIGHBOUR_HOOKS") != nullptr) {
    zif_neighbour_hook(nullptr, nullptr);
  }
  return SUCCESS;
}

// clang-format off
ZEND_BEGIN_ARG_INFO_EX(kNoArguments, 0, 0, 0)
ZEND_END_ARG_INFO()

const zend_function_entry kFunctions[] = {
  ZEND_FE(neighbour_hook, kNoArguments)
  ZEND_FE(neighbour_interrupt, kNoArguments)
  ZEND_FE_END
};

zend_module_entry entry = {
  STANDARD_MODULE_HEADER, "neighbour", kFunctions, startModule, nullptr, nullptr, nullptr, nullptr,
  HOTFRAME_VERSION, STANDARD_MODULE_PROPERTIES
};
// clang-format on

}  // namespace

extern "C" zend_module_entry* get_module() { return &entry; }
