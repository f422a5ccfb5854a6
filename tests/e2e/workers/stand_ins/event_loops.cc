// An extension with the waits of the extensions ev, event and uv. Each takes microseconds.

#include <php.h>

namespace {

void ZEND_FASTCALL waitInLoop(zend_execute_data* call, zval* /*result*/) {
  usleep(static_cast<useconds_t>(Z_LVAL_P(ZEND_CALL_ARG(call, 1))));
}

// clang-format off
ZEND_BEGIN_ARG_INFO_EX(kTime, 0, 0, 1)
  ZEND_ARG_INFO(0, microseconds)
ZEND_END_ARG_INFO()

const zend_function_entry kEv[] = {ZEND_FENTRY(run, waitInLoop, kTime, ZEND_ACC_PUBLIC) ZEND_FE_END};
const zend_function_entry kEvent[] = {ZEND_FENTRY(loop, waitInLoop, kTime, ZEND_ACC_PUBLIC) ZEND_FE_END};
const zend_function_entry kUv[] = {ZEND_FENTRY(uv_run, waitInLoop, kTime, 0) ZEND_FE_END};

zend_result startModule(int /*type*/, int /*number*/) {
  zend_class_entry type;
  INIT_CLASS_ENTRY(type, "EvLoop", kEv);
  zend_register_internal_class(&type);
  INIT_CLASS_ENTRY(type, "EventBase", kEvent);
  zend_register_internal_class(&type);
  return SUCCESS;
}

zend_module_entry moduleEntry = {
  STANDARD_MODULE_HEADER, "event_loops", kUv, startModule, nullptr, nullptr, nullptr, nullptr, "1",
  STANDARD_MODULE_PROPERTIES};
// clang-format on

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) zend_module_entry* get_module() {
  return &moduleEntry;
}
