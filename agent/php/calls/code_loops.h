// What the opcodes and the variables of a live frame tell of the loops that it is in.
#pragma once

#include <algorithm>
#include <span>

#include "agent/php/calls/own_code.h"
#include "agent/php/user_code.h"

namespace hotframe::php {

// Null for a built-in function, and where the position is not one of the function's own.
inline const zend_op* positionOf(const zend_execute_data& frame) {
  return runsUserCode(frame) && opcodesOf(frame.func->op_array).holds(addressOf(frame.opline))
             ? frame.opline
             : nullptr;
}

class CodeLoop {
 public:
  CodeLoop(const zend_op& start, const zend_op& jump) : ops_(&start, &jump + 1) {}

  // Calls `take` with each loop around the frame's position, from the innermost.
  template <typename Take>
  static void forEachAround(const zend_execute_data& frame, const Take& take);

  bool isForeach() const noexcept {
    return ops_.front().opcode == ZEND_FE_FETCH_R || ops_.front().opcode == ZEND_FE_FETCH_RW;
  }
  // Its line is the loop's.
  const zend_op* head() const noexcept { return isForeach() ? &ops_.front() : &ops_.back(); }
  // A variable goes by its offset in the frame.
  bool mayAssign(std::uint32_t variable) const noexcept;
  // A digest of the objects and properties that its step and its condition name.
  std::uint64_t stateOfHead(const zend_execute_data& frame) const noexcept;
  // Whether its step or its condition counts with a variable, as in $i++.
  bool counts() const noexcept;

 private:
  std::span<const zend_op> opsOfHead() const noexcept;

  std::span<const zend_op> ops_;
};

// A new row or object is made while the last is still there, so its address tells it from that.
std::uint64_t digestOfVariable(const zval& variable) noexcept;

template <typename Take>
void CodeLoop::forEachAround(const zend_execute_data& frame, const Take& take) {
  constexpr std::ptrdiff_t kLongestLoop = 4096;
  const zend_op* position = positionOf(frame);
  if (position == nullptr) {
    return;
  }
  const zend_op_array& code = frame.func->op_array;
  const zend_op* reached = position;
  // A `continue` jumps back too, so a loop ends at the last jump to its target.
  const zend_op* lastTarget = nullptr;
  const zend_op* start = position;
  const zend_op* jump = nullptr;
  for (const zend_op& op :
       std::span(position, std::min(code.opcodes + code.last - position, kLongestLoop))) {
    // A loop that always returns does not repeat the call.
    if (op.opcode == ZEND_RETURN && &op >= reached) {
      break;
    }
    const bool isConditional = op.opcode == ZEND_JMPZ || op.opcode == ZEND_JMPNZ;
    if (!isConditional && op.opcode != ZEND_JMP) {
      continue;
    }
    const zend_op* target = OP_JMP_ADDR(&op, isConditional ? op.op2 : op.op1);
    reached = std::max(reached, target);
    // Opcache has a loop that starts with another jump straight to that one's condition.
    if (target <= (jump != nullptr ? jump : position)) {
      if (jump != nullptr && target != lastTarget) {
        take(CodeLoop(*start, *jump));
      }
      start = std::min(start, target);
      lastTarget = target;
      jump = &op;
    }
  }
  if (jump != nullptr) {
    take(CodeLoop(*start, *jump));
  }
}

}  // namespace hotframe::php
