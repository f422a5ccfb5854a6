// Reads from a function's opcodes what one of its `catch` clauses is for.
#pragma once

#include "agent/php/engine.h"

namespace hotframe::php {

// `clause` is a ZEND_CATCH of that block. True if it returns, stores or prints something that is
// made of the exception, or names a status of 500 or more. One that only logs the exception, or
// falls back on something else, gets over it.
bool answersWithFailure(const zend_op_array& code, const zend_try_catch_element& block,
                        const zend_op* clause) noexcept;

// Where the clauses of that block end. PHP does not note that, but the `try` jumps there, unless it
// returns and the rest of the function is for the clauses alone.
const zend_op* endOfClauses(const zend_op_array& code,
                            const zend_try_catch_element& block) noexcept;

// Null after the last.
inline const zend_op* nextClause(const zend_op* clause) noexcept {
  return (clause->extended_value & ZEND_LAST_CATCH) != 0 ? nullptr
                                                         : OP_JMP_ADDR(clause, clause->op2);
}

}  // namespace hotframe::php
