#include "agent/php/calls/question.h"

#include <zend_exceptions.h>

#include <array>
#include <utility>

namespace hotframe::php {

Question::Question(zend_internal_function* getter, zend_object* object,
                   std::initializer_list<zval> arguments) noexcept {
  // After a bailout PHP has no frame.
  if (getter == nullptr || object == nullptr || EG(exception) != nullptr ||
      EG(current_execute_data) == nullptr) {
    return;
  }
  struct {
    alignas(zval) zend_execute_data frame;
    std::array<zval, 4> room;
  } call{};
  zend_execute_data* frame = &call.frame;
  zval* next = reinterpret_cast<zval*>(&call) + ZEND_CALL_FRAME_SLOT;
  const zval* const first = next;
  zval* receiver = getter->scope != nullptr ? &frame->This : next++;
  ZVAL_OBJ(receiver, object);
  for (const zval& argument : arguments) {
    *next++ = argument;
  }
  ZEND_CALL_NUM_ARGS(frame) = static_cast<std::uint32_t>(next - first);
  frame->func = reinterpret_cast<zend_function*>(getter);
  frame->prev_execute_data = EG(current_execute_data);
  EG(current_execute_data) = frame;
  ZVAL_NULL(&answer_);
  getter->handler(frame, &answer_);
  if (EG(exception) != nullptr) {
    zend_clear_exception();
  }
  EG(current_execute_data) = frame->prev_execute_data;
}

}  // namespace hotframe::php
