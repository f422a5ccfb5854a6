#include "agent/php/errors/catcher.h"

#include <algorithm>
#include <span>

#include "agent/php/calls/own_code.h"

// After PHP's own headers.
#include <zend_exceptions.h>

namespace hotframe::php {
namespace {

std::span<const zend_try_catch_element> tryBlocksOf(const zend_execute_data& frame) {
  if (!runsUserCode(frame)) {
    return {};
  }
  const zend_op_array& code = frame.func->op_array;
  return {code.try_catch_array, static_cast<std::size_t>(code.last_try_catch)};
}

// A destructor that runs as an exception leaves a frame finds that frame at PHP's own handler.
const zend_op* positionOf(const zend_execute_data& frame) {
  return frame.opline == EG(exception_op) ? EG(opline_before_exception) : frame.opline;
}

std::uintptr_t opcodeNumberOf(const zend_execute_data& frame) {
  return (addressOf(positionOf(frame)) - addressOf(frame.func->op_array.opcodes)) / sizeof(zend_op);
}

// The class by which one of these clauses catches it.
const zend_class_entry* classCatching(const zend_op* clause, const zend_object& exception) {
  for (; clause->opcode == ZEND_CATCH; clause = OP_JMP_ADDR(clause, clause->op2)) {
    zend_string* lowerCase = Z_STR_P(RT_CONSTANT(clause, clause->op1) + 1);
    const auto* type =
        static_cast<zend_class_entry*>(zend_hash_find_ptr(EG(class_table), lowerCase));
    if (type != nullptr && instanceof_function(exception.ce, type)) {
      return type;
    }
    if ((clause->extended_value & ZEND_LAST_CATCH) != 0) {
      break;
    }
  }
  return nullptr;
}

struct Caught {
  const zend_class_entry* by = nullptr;
  std::uint32_t tryStart = UINT32_MAX;
};

// Inner blocks come later.
Caught caughtIn(const zend_execute_data& frame, const zend_object& exception) {
  Caught caught;
  for (const zend_try_catch_element& block : tryBlocksOf(frame)) {
    if (block.try_op <= opcodeNumberOf(frame) && opcodeNumberOf(frame) < block.catch_op) {
      const auto* by = classCatching(frame.func->op_array.opcodes + block.catch_op, exception);
      caught = by != nullptr ? Caught{by, block.try_op} : caught;
    }
  }
  return caught;
}

// Of the clauses that begin before that opcode. PHP does not note where they end, but the `try`
// jumps there, unless it returns and the rest of the function is for the clauses alone.
bool isInCatchClause(const zend_execute_data& frame, std::uint32_t before) {
  return std::ranges::any_of(tryBlocksOf(frame), [&](const zend_try_catch_element& block) {
    if (block.catch_op == 0 || block.catch_op >= before || opcodeNumberOf(frame) < block.catch_op) {
      return false;
    }
    const zend_op* jump = frame.func->op_array.opcodes + block.catch_op - 1;
    return jump->opcode != ZEND_JMP || positionOf(frame) < OP_JMP_ADDR(jump, jump->op1);
  });
}

// An exception is passing through this frame, and waits for a destructor or a `finally` that begins
// before that opcode.
bool isUnwinding(const zend_execute_data& frame, std::uint32_t before) {
  const auto waits = [&](const zend_try_catch_element& block) {
    if (block.finally_op == 0 || block.finally_op > before ||
        opcodeNumberOf(frame) < block.finally_op || opcodeNumberOf(frame) >= block.finally_end) {
      return false;
    }
    const zend_op& end = frame.func->op_array.opcodes[block.finally_end];
    return Z_OBJ_P(ZEND_CALL_VAR(&frame, end.op1.var)) != nullptr;
  };
  return runsUserCode(frame) &&
         (frame.opline == EG(exception_op) || std::ranges::any_of(tryBlocksOf(frame), waits));
}

bool isHandling(const zend_execute_data& frame, std::uint32_t before = UINT32_MAX) {
  return isInCatchClause(frame, before) || isUnwinding(frame, before);
}

}  // namespace

bool catches(const zend_execute_data& frame, const zend_object& exception) noexcept {
  return caughtIn(frame, exception).by != nullptr;
}

Catcher catcherOf(const zend_object& exception) noexcept {
  Catcher found;
  for (const auto* frame = EG(current_execute_data); frame != nullptr && !found.isInHandler;
       frame = frame->prev_execute_data) {
    if (found.frame != nullptr) {
      found.isInHandler = isHandling(*frame);
    } else if (const auto [by, tryStart] = caughtIn(*frame, exception); by != nullptr) {
      found = {frame, by == zend_ce_throwable || by == zend_ce_exception || by == zend_ce_error,
               isHandling(*frame, tryStart)};
    } else if (runsUserCode(*frame)) {
      found.lastPosition = positionOf(*frame);
    }
  }
  return found;
}

}  // namespace hotframe::php
