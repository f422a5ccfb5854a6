#include "agent/php/frameworks/live_values.h"

namespace hotframe::php {

Value::Value(const zval* value) noexcept : value_(value) {
  if (type() == IS_INDIRECT) {
    value_ = Z_INDIRECT_P(value_);
  }
  if (type() == IS_REFERENCE) {
    value_ = Z_REFVAL_P(value_);
  }
}

Value Value::global(std::string_view name) noexcept {
  return Value(zend_hash_str_find(&EG(symbol_table), name.data(), name.size()));
}

Value Value::operator[](std::string_view key) const noexcept {
  return Value(array() != nullptr ? zend_hash_str_find(array(), key.data(), key.size()) : nullptr);
}

Value Value::at(zend_ulong index) const noexcept {
  return Value(array() != nullptr ? zend_hash_index_find(array(), index) : nullptr);
}

Value Value::property(std::string_view name) const noexcept {
  return propertyOf(object() != nullptr ? object()->ce : nullptr, name);
}

Value Value::property(std::string_view className, std::string_view name) const noexcept {
  const zend_class_entry* type = object() != nullptr ? object()->ce : nullptr;
  while (type != nullptr && view(type->name) != className) {
    type = type->parent;
  }
  return propertyOf(type, name);
}

Value Value::propertyOf(const zend_class_entry* type, std::string_view name) const noexcept {
  if (type == nullptr) {
    return {};
  }
  const auto* info = static_cast<const zend_property_info*>(
      zend_hash_str_find_ptr(&type->properties_info, name.data(), name.size()));
  if (info == nullptr || (info->flags & ZEND_ACC_STATIC) != 0) {
    return {};
  }
  // A property that has only hooks has no slot.
  const std::size_t slot = (info->offset - offsetof(zend_object, properties_table)) / sizeof(zval);
  return slot < static_cast<std::size_t>(type->default_properties_count)
             ? Value(OBJ_PROP(object(), info->offset))
             : Value();
}

LiveFrame LiveFrame::nearest(std::string_view type, int depth) const noexcept {
  for (LiveFrame frame = *this; frame && depth > 0; frame = frame.caller(), --depth) {
    if (frame.className() == type) {
      return frame;
    }
  }
  return LiveFrame();
}

Value LiveFrame::variable(std::string_view name) const noexcept {
  if (isMethod() && frame_->func->type == ZEND_USER_FUNCTION) {
    const zend_op_array& code = frame_->func->op_array;
    for (int index = 0; index < code.last_var; ++index) {
      if (view(code.vars[index]) == name) {
        return Value(ZEND_CALL_VAR_NUM(frame_, index));
      }
    }
  }
  return {};
}

Value LiveFrame::argument(std::uint32_t index) const noexcept {
  return frame_ != nullptr && index < ZEND_CALL_NUM_ARGS(frame_)
             ? Value(ZEND_CALL_VAR_NUM(frame_, index))
             : Value();
}

Value LiveFrame::passed(std::uint32_t index) const noexcept {
  if (frame_ == nullptr || frame_->func == nullptr || frame_->func->type != ZEND_USER_FUNCTION ||
      index >= ZEND_CALL_NUM_ARGS(frame_)) {
    return {};
  }
  const zend_op_array& code = frame_->func->op_array;
  const std::uint32_t extras = code.last_var + code.T - code.num_args;
  return Value(ZEND_CALL_VAR_NUM(frame_, index < code.num_args ? index : extras + index));
}

}  // namespace hotframe::php
