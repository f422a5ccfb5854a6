// To MySQL and SQLite, "a" can be a name or a string. This finds the ones that are names by where
// they stand, so that a query builder's statements keep their tables and columns.
#pragma once

#include <array>

#include "agent/core/calls/sql_lexer.h"

namespace hotframe::agent {

class SqlQuotedNames {
 public:
  // Takes each token in turn, with the lexer that stands behind it. True for a quoted name.
  bool follow(const SqlToken& token, const SqlLexer& lexer) noexcept;

 private:
  enum class Clause : std::uint8_t { kOther, kSelect, kCondition, kSet, kOrder, kInsertColumns };

  Clause& clause() noexcept { return clauses_[depth_ % clauses_.size()]; }
  bool expectsTable() noexcept;
  bool expectsCondition() noexcept;
  bool isName(SqlLexer ahead) noexcept;
  void followKeyword(const SqlToken& word) noexcept;

  SqlToken previous_;
  SqlToken beforePrevious_;
  std::array<Clause, 32> clauses_{};  // by depth of parentheses
  std::size_t depth_ = 0;
  bool previousIsTable_ = false;
  bool quotesTables_ = false;
  bool inBetween_ = false;  // up to the operand after its AND
};

}  // namespace hotframe::agent
