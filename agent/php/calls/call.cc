#include "agent/php/calls/call.h"

namespace hotframe::php {
namespace {

const zval kUndefined{};

}  // namespace

Call::Call(CallState& state, zif_handler plain, std::string_view label, zend_execute_data& frame,
           zval& result) noexcept
    : Operation(state, &frame, &result), plain_(plain), label_(label) {
  if (Z_TYPE(frame.This) == IS_OBJECT) {
    receiver_ = Z_OBJ(frame.This);
  } else if (const zval& first = argument(0);
             Z_TYPE(first) == IS_OBJECT && Z_OBJCE(first)->create_object != nullptr) {
    receiver_ = Z_OBJ(first);
    first_ = 1;
  }
}

const zval& Call::argument(std::uint32_t index) const noexcept {
  if (index >= argumentCount()) {
    return kUndefined;
  }
  const zval* value = ZEND_CALL_ARG(frame(), first_ + index + 1);
  return Z_ISREF_P(value) ? *Z_REFVAL_P(value) : *value;
}

std::string_view Call::textOf(const zval& value) noexcept {
  return Z_TYPE(value) == IS_STRING ? view(Z_STR(value)) : std::string_view();
}

zend_long Call::numberOf(const zval& value) noexcept {
  return Z_TYPE(value) == IS_LONG     ? Z_LVAL(value)
         : Z_TYPE(value) == IS_STRING ? ZEND_STRTOL(Z_STRVAL(value), nullptr, 10)
                                      : 0;
}

const zval& Call::result() const noexcept { return threw() ? kUndefined : *returned(); }

CallSite Call::countStatement(agent::SqlDialect dialect, std::string_view target) {
  if (Z_TYPE(argument(0)) != IS_OBJECT) {
    return count({CallKind::kSql, text(0), target, dialect});
  }
  // Only the function may call its __toString.
  const std::string server(target);
  CallSite site = siteOf({.target = server});
  const agent::CallAmount amount = run(site);
  site = bailedOut() ? site : locate({CallKind::kSql, text(0), server, dialect});
  add(site, amount);
  return site;
}

}  // namespace hotframe::php
