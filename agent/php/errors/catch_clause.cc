#include "agent/php/errors/catch_clause.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <utility>

namespace hotframe::php {
namespace {

constexpr std::ptrdiff_t kMostOpcodes = 512;

bool namesFailure(const zval& constant) {
  if (Z_TYPE(constant) == IS_LONG) {
    return Z_LVAL(constant) >= 500 && Z_LVAL(constant) < 600;
  }
  const std::string_view name = Z_TYPE(constant) == IS_STRING ? view(Z_STR(constant)) : "";
  return std::ranges::any_of(
      std::array{"SERVER_ERROR", "BAD_GATEWAY", "SERVICE_UNAVAILABLE", "GATEWAY_TIMEOUT"},
      [&](const char* status) { return name.ends_with(status); });
}

bool namesFailure(const zend_op& op) {
  return (op.op1_type == IS_CONST && namesFailure(*RT_CONSTANT(&op, op.op1))) ||
         (op.op2_type == IS_CONST && namesFailure(*RT_CONSTANT(&op, op.op2)));
}

// Follows an exception through opcodes in the order in which they stand, whichever of them run.
class Derivation {
 public:
  explicit Derivation(const zend_op& clause) { set(clause.result_type, clause.result, true); }

  void forgetResultOf(const zend_op& op) { set(op.result_type, op.result, false); }
  bool isReadBy(const zend_op& op) const {
    return has(op.op1_type, op.op1) || has(op.op2_type, op.op2);
  }

  // True if the opcode hands on something that is made of the exception.
  bool follow(const zend_op& op) {
    bool derived = isReadBy(op);
    const std::string_view name = view(zend_get_opcode_name(op.opcode));
    if (op.opcode == ZEND_NEW || (name.starts_with("ZEND_INIT_") && op.opcode != ZEND_INIT_ARRAY)) {
      calls_[++depth_ % calls_.size()] = {&op, derived};
    } else if (name.starts_with("ZEND_SEND_")) {
      calls_[depth_ % calls_.size()].derived |= derived;
    } else if (name.starts_with("ZEND_DO_")) {
      const Call call = std::exchange(calls_[depth_-- % calls_.size()], {});
      derived = call.derived;
      if (call.start != nullptr && call.start->opcode == ZEND_NEW) {
        set(call.start->result_type, call.start->result, derived);
      }
    } else if (op.opcode == ZEND_ASSIGN || op.opcode == ZEND_ASSIGN_OP) {
      set(op.op1_type, op.op1, derived);
    } else if (op.opcode == ZEND_ADD_ARRAY_ELEMENT) {
      derived |= has(op.result_type, op.result);
    } else if (derived && (op.opcode == ZEND_OP_DATA || op.opcode == ZEND_ECHO ||
                           op.opcode == ZEND_YIELD || name.find("_RETURN") != name.npos)) {
      return true;
    }
    set(op.result_type, op.result, derived);
    return false;
  }

 private:
  struct Call {
    const zend_op* start = nullptr;
    bool derived = false;
  };

  static bool isVariable(std::uint8_t type) { return (type & (IS_CV | IS_VAR | IS_TMP_VAR)) != 0; }
  bool has(std::uint8_t type, znode_op operand) const {
    return isVariable(type) && variables_[EX_VAR_TO_NUM(operand.var) % variables_.size()];
  }
  void set(std::uint8_t type, znode_op operand, bool derived) {
    if (isVariable(type)) {
      variables_[EX_VAR_TO_NUM(operand.var) % variables_.size()] = derived;
    }
  }

  std::bitset<1024> variables_;
  std::array<Call, 16> calls_{};
  std::size_t depth_ = 0;
};

}  // namespace

const zend_op* endOfClauses(const zend_op_array& code,
                            const zend_try_catch_element& block) noexcept {
  const zend_op* jump = code.opcodes + block.catch_op - 1;
  return jump->opcode == ZEND_JMP ? OP_JMP_ADDR(jump, jump->op1) : code.opcodes + code.last;
}

bool answersWithFailure(const zend_op_array& code, const zend_try_catch_element& block,
                        const zend_op* clause) noexcept {
  // In `catch (A | B)` the first jumps to the body, which follows the last.
  while (clause[1].opcode == ZEND_JMP && nextClause(clause) == clause + 2 &&
         OP_JMP_ADDR(clause + 1, clause[1].op1) < endOfClauses(code, block) &&
         OP_JMP_ADDR(clause + 1, clause[1].op1) > clause) {
    clause += 2;
  }
  const zend_op* const last = clause + std::min(code.opcodes + code.last - clause, kMostOpcodes);
  // The jump may lead straight back to the head of a loop.
  const zend_op* const after =
      endOfClauses(code, block) > clause ? endOfClauses(code, block) : last;
  const zend_op* const end =
      std::min(nextClause(clause) != nullptr ? nextClause(clause) : after, last);
  Derivation derivation(*clause);
  for (const zend_op* op = clause + 1; op < end; ++op) {
    if (namesFailure(*op) || derivation.follow(*op)) {
      return true;
    }
  }
  // What it has left in other variables, such as a response, is for the code that follows.
  derivation.forgetResultOf(*clause);
  for (const zend_op* op = after; op < last; ++op) {
    if (op->opcode != ZEND_ASSIGN && derivation.isReadBy(*op)) {
      return true;
    }
    derivation.forgetResultOf(*op);
  }
  return false;
}

}  // namespace hotframe::php
