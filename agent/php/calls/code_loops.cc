#include "agent/php/calls/code_loops.h"

#include "agent/php/calls/place_names.h"
#include "agent/php/frameworks/live_values.h"

namespace hotframe::php {
namespace {

bool stepsByOne(const zend_op& op) {
  return op.opcode >= ZEND_PRE_INC && op.opcode <= ZEND_POST_DEC;
}

bool mayAssignFirstOperand(const zend_op& op) {
  switch (op.opcode) {
    case ZEND_ASSIGN:
    case ZEND_ASSIGN_DIM:
    case ZEND_ASSIGN_DIM_OP:
    case ZEND_ASSIGN_OP:
    case ZEND_ASSIGN_REF:
    case ZEND_FETCH_DIM_FUNC_ARG:
    case ZEND_FETCH_DIM_RW:
    case ZEND_FETCH_DIM_UNSET:
    case ZEND_FETCH_DIM_W:
    case ZEND_MAKE_REF:
    case ZEND_SEND_FUNC_ARG:
    case ZEND_SEND_REF:
    case ZEND_SEND_VAR_EX:
    case ZEND_UNSET_CV:
    case ZEND_UNSET_DIM:
      return true;
    default:
      return stepsByOne(op);
  }
}

std::uint64_t digestOfState(const zend_object* object) {
  constexpr int kMostProperties = 16;
  std::uint64_t digest = 0;
  if (object != nullptr) {
    const int count = std::min(object->ce->default_properties_count, kMostProperties);
    for (const zval& property : std::span(&object->properties_table[0], count)) {
      digest = digestOfWords({digest, digestOfVariable(property)});
    }
  }
  return digest;
}

}  // namespace

std::uint64_t digestOfVariable(const zval& variable) noexcept {
  const zval& value = Z_ISREF(variable) ? *Z_REFVAL(variable) : variable;
  const std::uint64_t bits = Z_TYPE(value) >= IS_LONG ? Z_LVAL(value) : 0;
  return bits * 31 + (Z_TYPE(value) == IS_ARRAY ? Z_ARR(value)->nNumOfElements : Z_TYPE(value));
}

bool CodeLoop::mayAssign(std::uint32_t variable) const noexcept {
  return std::ranges::any_of(ops_, [&](const zend_op& op) {
    const bool fetches = op.opcode == ZEND_FE_FETCH_R || op.opcode == ZEND_FE_FETCH_RW;
    return (op.op1_type == IS_CV && op.op1.var == variable && mayAssignFirstOperand(op)) ||
           (op.op2_type == IS_CV && op.op2.var == variable && fetches) ||
           (op.result_type == IS_CV && op.result.var == variable) ||
           op.opcode == ZEND_INCLUDE_OR_EVAL;
  });
}

// They come before the jump back, and on its line.
std::span<const zend_op> CodeLoop::opsOfHead() const noexcept {
  constexpr std::size_t kLongestHead = 16;
  std::size_t size = 1;
  while (size < std::min(ops_.size(), kLongestHead) &&
         ops_[ops_.size() - size - 1].lineno == ops_.back().lineno) {
    ++size;
  }
  return ops_.last(size);
}

std::uint64_t CodeLoop::stateOfHead(const zend_execute_data& frame) const noexcept {
  std::uint64_t digest = 0;
  for (const zend_op& op : opsOfHead()) {
    Value named;
    if (op.op1_type == IS_CV) {
      named = Value(ZEND_CALL_VAR(&frame, op.op1.var));
    } else if (op.opcode == ZEND_FETCH_OBJ_R && op.op1_type == IS_UNUSED &&
               op.op2_type == IS_CONST) {
      named = LiveFrame(&frame).self().property(Value(RT_CONSTANT(&op, op.op2)).text());
    }
    digest = digestOfWords({digest, digestOfState(named.object())});
  }
  return digest;
}

bool CodeLoop::counts() const noexcept {
  return std::ranges::any_of(
      opsOfHead(), [](const zend_op& op) { return op.op1_type == IS_CV && stepsByOne(op); });
}

}  // namespace hotframe::php
