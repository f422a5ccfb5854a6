// One call of a built-in function that a driver watches, with its arguments and its result.
#pragma once

#include "agent/php/calls/operation.h"

namespace hotframe::php {

inline constexpr std::string_view kConnect = "[connect]";

class Call final : public Operation {
 public:
  Call(CallState& state, zif_handler plain, std::string_view label, zend_execute_data& frame,
       zval& result) noexcept;

  // What the driver gave with its hook.
  std::string_view label() const noexcept { return label_; }

  // $this, or else an extension's object that comes first, as in mysqli_query($link, $sql). Null if
  // there is neither. The arguments are those that follow it.
  zend_object* receiver() const noexcept { return receiver_; }
  std::uint32_t argumentCount() const noexcept { return ZEND_CALL_NUM_ARGS(frame()) - first_; }
  // Undefined if it is missing. The function converts its arguments in place.
  const zval& argument(std::uint32_t index) const noexcept;
  // Empty or 0 for another type.
  std::string_view text(std::uint32_t index) const noexcept { return textOf(argument(index)); }
  zend_long number(std::uint32_t index) const noexcept { return numberOf(argument(index)); }
  static std::string_view textOf(const zval& value) noexcept;
  static zend_long numberOf(const zval& value) noexcept;

  Handle& handle() const { return handleOf(receiver_); }

  // Runs the function, for the statement in the first argument.
  CallSite countStatement(agent::SqlDialect dialect, std::string_view target);

  // Afterwards. The result is undefined if the function did not return.
  const zval& result() const noexcept;
  zend_object* resultObject() const noexcept {
    return Z_TYPE(result()) == IS_OBJECT ? Z_OBJ(result()) : nullptr;
  }

 private:
  void perform() override { plain_(frame(), returned()); }

  const zif_handler plain_;
  const std::string_view label_;
  zend_object* receiver_ = nullptr;
  std::uint32_t first_ = 0;
};

// Does nothing unless it is an array.
template <typename Take>
void forEachElement(const zval& array, const Take& take) {
  if (Z_TYPE(array) == IS_ARRAY) {
    const zval* element = nullptr;
    ZEND_HASH_FOREACH_VAL(Z_ARR(array), element) {
      take(Z_ISREF_P(element) ? *Z_REFVAL_P(element) : *element);
    }
    ZEND_HASH_FOREACH_END();
  }
}

}  // namespace hotframe::php
