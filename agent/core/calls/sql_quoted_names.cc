#include "agent/core/calls/sql_quoted_names.h"

namespace hotframe::agent {
namespace {

// Then it is hardly a string itself. `token` is the one after it.
bool isComparedWithValue(SqlToken token, SqlLexer ahead) {
  constexpr int kLongestComparison = 4;
  for (int count = 0; count < kLongestComparison; ++count) {
    if (!token.is('=') && !token.is('<') && !token.is('>') && !token.is('!') && !token.is('(') &&
        !token.isAnyOf("between in is like not")) {
      return count > 0 && (token.type == SqlToken::Type::kValue || token.isAnyOf("null select"));
    }
    token = ahead.next();
  }
  return false;
}

}  // namespace

[[gnu::noinline, gnu::flatten]] bool SqlQuotedNames::follow(const SqlToken& token,
                                                            const SqlLexer& lexer) noexcept {
  const bool mayBeName = token.type == SqlToken::Type::kDoubleQuoted && token.looksLikeName();
  const bool table = mayBeName && expectsTable();
  const bool name = table || (mayBeName && isName(lexer));
  if (token.is('(')) {
    const Clause inner = previousIsTable_ && beforePrevious_.isAnyOf("into")
                             ? Clause::kInsertColumns
                         : expectsCondition() ? Clause::kCondition
                                              : Clause::kOther;
    ++depth_;
    clause() = inner;
  } else if (token.is(')') && depth_ > 0) {
    clause() = Clause::kOther;
    --depth_;
  } else if (token.is(';')) {
    *this = {};
  }
  inBetween_ = inBetween_ && !previous_.isAnyOf("and");
  followKeyword(token);
  quotesTables_ = quotesTables_ || table;
  previousIsTable_ = table;
  beforePrevious_ = previous_;
  previous_ = token;
  return name;
}

// FROM also comes in TRIM(BOTH FROM "a") and IS DISTINCT FROM "a".
bool SqlQuotedNames::expectsTable() noexcept {
  return !beforePrevious_.isAnyOf("distinct vacuum") &&
         (previous_.isAnyOf("into join table update") ||
          (previous_.isAnyOf("from") && clause() == Clause::kSelect));
}

bool SqlQuotedNames::expectsCondition() noexcept {
  return clause() == Clause::kCondition && !inBetween_ &&
         (previous_.is('(') || previous_.isAnyOf("and having on or where"));
}

bool SqlQuotedNames::isName(SqlLexer ahead) noexcept {
  const SqlToken next = ahead.next();
  if ((previous_.is('.') && !previous_.followsSpace) || (next.is('.') && !next.followsSpace) ||
      previousIsTable_ || (previous_.isAnyOf("as") && clause() == Clause::kSelect)) {
    return true;
  }
  const bool startsItem = previous_.is(',') || previous_.is('(') || previous_.isAnyOf("by set");
  switch (quotesTables_ ? clause() : Clause::kOther) {
    case Clause::kInsertColumns:
    case Clause::kOrder:
      return startsItem;
    case Clause::kSet:
      return startsItem && next.is('=');
    default:
      return quotesTables_ && expectsCondition() && isComparedWithValue(next, ahead);
  }
}

void SqlQuotedNames::followKeyword(const SqlToken& word) noexcept {
  if (word.isAnyOf("delete select")) {
    clause() = Clause::kSelect;
  } else if (word.isAnyOf("having on where")) {
    clause() = Clause::kCondition;
  } else if (word.isAnyOf("set")) {
    clause() = Clause::kSet;
  } else if (word.isAnyOf("by")) {
    clause() = previous_.isAnyOf("group order") ? Clause::kOrder : Clause::kOther;
  } else if (word.isAnyOf("case into limit values")) {
    clause() = word.isAnyOf("case") && clause() == Clause::kSelect ? clause() : Clause::kOther;
  } else if (word.isAnyOf("between")) {
    inBetween_ = true;
  }
}

}  // namespace hotframe::agent
