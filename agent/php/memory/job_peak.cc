#include "agent/php/memory/job_peak.h"

#include <algorithm>
#include <utility>

#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"

namespace hotframe::php {

void JobPeak::wrapBuiltIns() noexcept {
  static zif_handler plainGet;
  static zif_handler plainReset;
  wrapBuiltIn(
      "memory_get_peak_usage",
      [](INTERNAL_FUNCTION_PARAMETERS) {
        plainGet(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        const JobPeak& peak = currentThread().memory().jobPeak();
        // The peak of what was taken from the system is left alone.
        if (peak.lowered_ != nullptr && Z_TYPE_P(return_value) == IS_LONG &&
            (ZEND_NUM_ARGS() == 0 || !zend_is_true(ZEND_CALL_ARG(execute_data, 1)))) {
          ZVAL_LONG(return_value, std::max<zend_long>(Z_LVAL_P(return_value), peak.hidden_));
        }
      },
      plainGet);
  wrapBuiltIn(
      "memory_reset_peak_usage",
      [](INTERNAL_FUNCTION_PARAMETERS) {
        plainReset(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        if (ZEND_NUM_ARGS() == 0) {
          currentThread().memory().jobPeak().hidden_ = 0;
        }
      },
      plainReset);
}

void JobPeak::lower(HeapHead& head) noexcept {
  restore();
  lowered_ = &head;
  hidden_ = std::exchange(head.peak, head.size);
}

void JobPeak::restore() noexcept {
  if (HeapHead* head = std::exchange(lowered_, nullptr)) {
    head->peak = std::max(head->peak, hidden_);
  }
}

}  // namespace hotframe::php
