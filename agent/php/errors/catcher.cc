#include "agent/php/errors/catcher.h"

#include <algorithm>
#include <span>

#include "agent/php/calls/own_code.h"
#include "agent/php/errors/catch_clause.h"
#include "agent/php/errors/incident.h"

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

std::uintptr_t opcodeNumberOf(const zend_execute_data& frame) {
  return (addressOf(lastPositionOf(frame)) - addressOf(frame.func->op_array.opcodes)) /
         sizeof(zend_op);
}

struct Caught {
  const zend_class_entry* by = nullptr;
  const zend_try_catch_element* block = nullptr;
  const zend_op* clause = nullptr;
};

// Inner blocks come later.
Caught caughtIn(const zend_execute_data& frame, const zend_object& exception) {
  Caught caught;
  for (const zend_try_catch_element& block : tryBlocksOf(frame)) {
    if (opcodeNumberOf(frame) < block.try_op || opcodeNumberOf(frame) >= block.catch_op) {
      continue;
    }
    for (const zend_op* clause = frame.func->op_array.opcodes + block.catch_op;
         clause != nullptr && clause->opcode == ZEND_CATCH; clause = nextClause(clause)) {
      zend_string* lowerCase = Z_STR_P(RT_CONSTANT(clause, clause->op1) + 1);
      const auto* type =
          static_cast<zend_class_entry*>(zend_hash_find_ptr(EG(class_table), lowerCase));
      if (type != nullptr && instanceof_function(exception.ce, type)) {
        caught = {type, &block, clause};
        break;
      }
    }
  }
  return caught;
}

// The outermost that the frame is in, of the clauses that begin before that opcode.
const zend_op* runningClause(const zend_execute_data& frame, std::uint32_t before = UINT32_MAX) {
  for (const zend_try_catch_element& block : tryBlocksOf(frame)) {
    if (block.catch_op != 0 && block.catch_op < before && opcodeNumberOf(frame) >= block.catch_op &&
        lastPositionOf(frame) < endOfClauses(frame.func->op_array, block)) {
      const zend_op* clause = frame.func->op_array.opcodes + block.catch_op;
      while (clause->opcode == ZEND_CATCH && nextClause(clause) != nullptr &&
             nextClause(clause) <= lastPositionOf(frame)) {
        clause = nextClause(clause);
      }
      return clause;
    }
  }
  return nullptr;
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
  return runningClause(frame, before) != nullptr || isUnwinding(frame, before);
}

}  // namespace

bool catches(const zend_execute_data& frame, const zend_object& exception) noexcept {
  return caughtIn(frame, exception).by != nullptr;
}

std::optional<const zend_object*> exceptionBeingHandled() noexcept {
  std::optional<const zend_object*> found;
  for (const auto* frame = EG(current_execute_data); frame != nullptr;
       frame = frame->prev_execute_data) {
    if (const zend_op* clause = runningClause(*frame)) {
      found = nullptr;
      if (clause->result_type == IS_CV) {
        const zval* variable = ZEND_CALL_VAR(frame, clause->result.var);
        ZVAL_DEREF(variable);
        if (Z_TYPE_P(variable) == IS_OBJECT &&
            instanceof_function(Z_OBJCE_P(variable), zend_ce_throwable)) {
          found = Z_OBJ_P(variable);
        }
      }
    }
  }
  return found;
}

Catcher catcherOf(const zend_object& exception) noexcept {
  Catcher found;
  for (const auto* frame = EG(current_execute_data); frame != nullptr && !found.isInHandler;
       frame = frame->prev_execute_data) {
    if (found.frame != nullptr) {
      found.isInHandler = isHandling(*frame);
    } else if (const auto [by, block, clause] = caughtIn(*frame, exception); by != nullptr) {
      found = {frame, by == zend_ce_throwable || by == zend_ce_exception || by == zend_ce_error,
               answersWithFailure(frame->func->op_array, *block, clause),
               isHandling(*frame, block->try_op)};
    } else if (runsUserCode(*frame)) {
      found.lastPosition = lastPositionOf(*frame);
    }
  }
  return found;
}

}  // namespace hotframe::php
