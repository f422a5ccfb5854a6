// Reads the program's variables and frames on PHP's own thread, while it stands still in a hook.
// Nothing here runs PHP code or writes. A step that finds something else than it asked for gives an
// empty value, and so do all the steps after it.
#pragma once

#include <string_view>

#include "agent/php/engine.h"

namespace hotframe::php {

class Value {
 public:
  Value() = default;
  explicit Value(const zval* value) noexcept;
  static Value global(std::string_view name) noexcept;

  bool exists() const noexcept { return type() > IS_NULL; }
  bool isTrue() const noexcept { return type() == IS_TRUE; }
  bool equals(zend_long number) const noexcept {
    return type() == IS_LONG && Z_LVAL_P(value_) == number;
  }
  zend_long number() const noexcept { return type() == IS_LONG ? Z_LVAL_P(value_) : 0; }
  std::string_view text() const noexcept {
    return type() == IS_STRING ? view(Z_STR_P(value_)) : "";
  }
  const zend_array* array() const noexcept {
    return type() == IS_ARRAY ? Z_ARR_P(value_) : nullptr;
  }
  const zend_object* object() const noexcept {
    return type() == IS_OBJECT ? Z_OBJ_P(value_) : nullptr;
  }

  Value operator[](std::string_view key) const noexcept;
  Value at(zend_ulong index) const noexcept;
  // A declared property, whatever its visibility.
  Value property(std::string_view name) const noexcept;
  // The one that this class declares, if the object is of it. A subclass may have another.
  Value property(std::string_view className, std::string_view name) const noexcept;

 private:
  int type() const noexcept { return value_ == nullptr ? IS_UNDEF : Z_TYPE_P(value_); }
  Value propertyOf(const zend_class_entry* type, std::string_view name) const noexcept;

  const zval* value_ = nullptr;
};

class LiveFrame {
 public:
  explicit LiveFrame(const zend_execute_data* frame = nullptr) noexcept : frame_(frame) {}
  static LiveFrame top() noexcept { return LiveFrame(EG(current_execute_data)); }

  explicit operator bool() const noexcept { return frame_ != nullptr; }
  const zend_execute_data* get() const noexcept { return frame_; }
  LiveFrame caller() const noexcept {
    return LiveFrame(frame_ != nullptr ? frame_->prev_execute_data : nullptr);
  }

  // The class that declares the frame's method, and that method. Empty in any other frame.
  std::string_view className() const noexcept {
    return isMethod() ? view(frame_->func->common.scope->name) : "";
  }
  std::string_view method() const noexcept {
    return isMethod() ? view(frame_->func->common.function_name) : "";
  }
  // Most callers differ in the length of their name, and their class is then not read.
  [[gnu::always_inline]] bool is(std::string_view type, std::string_view name) const noexcept {
    return method() == name && className() == type;
  }
  // The nearest frame of that class among the first `depth`, starting with this one.
  LiveFrame nearest(std::string_view type, int depth) const noexcept;

  Value self() const noexcept { return Value(frame_ != nullptr ? &frame_->This : nullptr); }
  // Of a method of the program. Parameters are variables too.
  Value variable(std::string_view name) const noexcept;
  // Of a built-in function, counting from 0.
  Value argument(std::uint32_t index) const noexcept;
  // The same of any function of the program that is about to start, also if it has no parameter.
  Value passed(std::uint32_t index) const noexcept;

 private:
  bool isMethod() const noexcept {
    return frame_ != nullptr && frame_->func != nullptr && frame_->func->common.scope != nullptr;
  }

  const zend_execute_data* frame_;
};

}  // namespace hotframe::php
