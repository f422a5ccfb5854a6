#include "agent/php/calls/literals.h"

#include <algorithm>
#include <span>

#include "agent/php/calls/call_state.h"
#include "proto/route_words.h"

namespace hotframe::php {
namespace {

class LiteralGatherer {
 public:
  explicit LiteralGatherer(agent::PathWords::Literals& literals) : literals_(literals) {}

  void addCode(const zend_op_array& code) {
    if (left_ <= 0 || !ZEND_USER_CODE(code.type) ||
        (code.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) != 0) {
      return;
    }
    for (const zval& literal : std::span(code.literals, code.last_literal)) {
      add(literal, true);
      addConstantNamed(literal);
    }
    // A generator of requests has yielded by the time that they are sent.
    for (const zend_op_array* inner :
         std::span(code.dynamic_func_defs, code.num_dynamic_func_defs)) {
      addCode(*inner);
    }
  }

  void addDefaults(zend_class_entry& type) {
    forEachPointer<zend_class_constant>(type.constants_table,
                                        [&](auto& constant) { add(constant.value, false); });
    for (const zval& value :
         std::span(type.default_properties_table, type.default_properties_count)) {
      add(value, false);
    }
    for (const zval& value :
         std::span(type.default_static_members_table, type.default_static_members_count)) {
      add(value, false);
    }
  }

 private:
  static constexpr std::size_t kLongest = 512;
  static constexpr std::uint32_t kLargestArray = 128;

  // Where a value may have been computed, only an interned string is known to be from the source.
  void add(const zval& value, bool isLiteral, int depth = 2) {
    if (--left_ <= 0) {
      return;
    }
    if (Z_TYPE(value) == IS_STRING) {
      if (Z_STRLEN(value) <= kLongest && (isLiteral || ZSTR_IS_INTERNED(Z_STR(value)) != 0)) {
        literals_.push_back(view(Z_STR(value)));
      }
    } else if (Z_TYPE(value) == IS_ARRAY && depth > 0 && Z_ARR(value)->nNumUsed <= kLargestArray) {
      zval* element = nullptr;
      ZEND_HASH_FOREACH_VAL(Z_ARR(value), element) { add(*element, isLiteral, depth - 1); }
      ZEND_HASH_FOREACH_END();
    }
  }

  void addConstantNamed(const zval& name) {
    if (left_ > 0 && Z_TYPE(name) == IS_STRING && Z_STRLEN(name) > 0 &&
        !route::isLower(view(Z_STR(name)).back())) {
      if (const void* constant = zend_hash_find_ptr(EG(zend_constants), Z_STR(name))) {
        add(static_cast<const zend_constant*>(constant)->value, false);
      }
    }
  }

  agent::PathWords::Literals& literals_;
  int left_ = 6000;
};

template <typename Take>
void forEachUserFrame(const Take& take) {
  int left = 100;
  for (const zend_execute_data* frame = EG(current_execute_data); frame != nullptr && left > 0;
       frame = frame->prev_execute_data, --left) {
    if (runsUserCode(*frame)) {
      take(*frame);
    }
  }
}

}  // namespace

void gatherLiterals(agent::PathWords::Literals& literals) {
  LiteralGatherer gatherer(literals);
  forEachUserFrame([&](const zend_execute_data& frame) { gatherer.addCode(frame.func->op_array); });
  // Another method of the caller may have put the URL together.
  CallState* state = callState();
  const zend_execute_data* caller =
      state != nullptr ? state->ownCode.from(EG(current_execute_data)) : nullptr;
  if (zend_class_entry* type = caller != nullptr ? calledClassOf(*caller) : nullptr) {
    forEachPointer<zend_function>(type->function_table,
                                  [&](auto& method) { gatherer.addCode(method.op_array); });
  }
  const zend_class_entry* previous = nullptr;
  forEachUserFrame([&](const zend_execute_data& frame) {
    if (zend_class_entry* type = calledClassOf(frame);
        type != nullptr && type != std::exchange(previous, type)) {
      gatherer.addDefaults(*type);
    }
  });
}

}  // namespace hotframe::php
