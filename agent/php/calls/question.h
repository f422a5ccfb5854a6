// Reads a property of an extension's object by calling the extension's own getter directly. That
// runs none of the program's code, and none of what PHP does around a call.
#pragma once

#include <initializer_list>

#include "agent/php/engine.h"

namespace hotframe::php {

class Question {
 public:
  // `getter` may be null. The object is its $this or its first argument. There is no answer while
  // an exception is pending, or if the getter throws one.
  Question(zend_internal_function* getter, zend_object* object,
           std::initializer_list<zval> arguments = {}) noexcept;
  ~Question() { zval_ptr_dtor_nogc(&answer_); }
  Question(const Question&) = delete;
  Question& operator=(const Question&) = delete;

  const zval& answer() const noexcept { return answer_; }

 private:
  zval answer_{};
};

inline zval zvalOf(zend_long number) noexcept {
  zval value{};
  ZVAL_LONG(&value, number);
  return value;
}

// The string stays its owner's.
inline zval zvalOf(zend_string* text) noexcept {
  zval value{};
  ZVAL_STR(&value, text);
  return value;
}

}  // namespace hotframe::php
