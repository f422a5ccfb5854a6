#include "agent/php/frameworks/signs.h"

#include <utility>

namespace hotframe::php {

void wrapBuiltIn(std::string_view name, zif_handler ours, zif_handler& plain) noexcept {
  zend_internal_function* function = builtInFunction(name);
  if (function != nullptr && function->type == ZEND_INTERNAL_FUNCTION) {
    plain = std::exchange(function->handler, ours);
  }
}

}  // namespace hotframe::php
