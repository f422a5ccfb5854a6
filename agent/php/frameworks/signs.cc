#include "agent/php/frameworks/signs.h"

#include <utility>

namespace hotframe::php {
namespace {

zend_internal_function* builtInMethod(std::string_view className, std::string_view name) {
  const auto* type = static_cast<const zend_class_entry*>(
      zend_hash_str_find_ptr(CG(class_table), className.data(), className.size()));
  return type == nullptr ? nullptr
                         : static_cast<zend_internal_function*>(zend_hash_str_find_ptr(
                               &type->function_table, name.data(), name.size()));
}

}  // namespace

void wrapBuiltIn(std::string_view name, zif_handler ours, zif_handler& plain) noexcept {
  const std::size_t colons = name.find("::");
  zend_internal_function* function =
      colons == name.npos ? builtInFunction(name)
                          : builtInMethod(name.substr(0, colons), name.substr(colons + 2));
  if (function != nullptr && function->type == ZEND_INTERNAL_FUNCTION) {
    plain = std::exchange(function->handler, ours);
  }
}

}  // namespace hotframe::php
