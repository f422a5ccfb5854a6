#include "agent/core/calls/sql_shape.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "agent/core/calls/sql_name.h"
#include "agent/core/calls/sql_quoted_names.h"
#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

constexpr std::string_view kEllipsis = "…";

bool isConstant(const SqlToken& word) {
  const std::size_t size = word.text.size();
  const char first = static_cast<char>(word.text[0] | ' ');
  return ((size == 4 && (first == 'n' || first == 't')) || (size == 5 && first == 'f')) &&
         word.isAnyOf("null true false");
}

}  // namespace

// With the lexer inlined, and only copies handed on, its state stays in registers.
[[gnu::flatten]] SqlShape::SqlShape(SqlDialect dialect, std::string_view statement) noexcept {
  using Type = SqlToken::Type;
  const bool isCut = statement.size() > kMaxStatementBytes;
  statement = statement.substr(0, kMaxStatementBytes);
  std::optional<SqlQuotedNames> names;
  if (dialect != SqlDialect::kPostgres && statement.find('"') != statement.npos) {
    names.emplace();
  }
  std::size_t firstString = kMaxBytes;
  for (SqlLexer lexer(dialect, statement);;) {
    const SqlToken token = lexer.next();
    if (token.isLast()) {
      size_ = token.type == Type::kUnclosed && !isCut ? std::min(size_, firstString) : size_;
      if (isCut || token.type != Type::kEnd) {
        dropRest();
      }
      return;
    }
    const bool isName = names ? names->follow(SqlToken(token), SqlLexer(lexer))
                              : token.type == Type::kDoubleQuoted && token.looksLikeName();
    const bool isWord =
        isName || (token.type == Type::kWord && !(isConstant(token) && expectsOperand(size_)));
    const bool mayHaveId =
        isWord && !token.isPlainWord && std::ranges::any_of(token.text, route::isDigit);
    if (mayHaveId ? !addName(SqlToken(token), statement)
                  : !hasRoomFor(isWord ? token.text.size() : 1)) {
      dropRest();
      return;
    }
    if (mayHaveId) {
      continue;
    }
    if (token.type == Type::kSymbol) {
      addSymbol(token);
    } else if (isWord) {
      addWord(token, statement);
    } else {
      addValue(token.followsSpace);
      if (token.text.back() == '\'' || token.text.back() == '"') {
        firstString = std::min(firstString, size_);
      }
    }
  }
}

inline bool SqlShape::hasRoomFor(std::size_t bytes) const noexcept {
  return size_ + bytes + 2 + kEllipsis.size() <= kMaxBytes;
}

inline void SqlShape::append(std::string_view more, bool space) noexcept {
  bytes_[size_] = ' ';
  size_ += space && size_ > 0 ? 1 : 0;
  size_ += more.copy(&bytes_[size_], more.size());
}

// A copy of a fixed size needs no call, and most words are short.
void SqlShape::addWord(const SqlToken& word, std::string_view statement) noexcept {
  const std::size_t following = statement.data() + statement.size() - word.text.data();
  if (word.text.size() > kShortWord || following < kShortWord) {
    append(word.text, word.followsSpace);
    return;
  }
  append("", word.followsSpace);
  std::memcpy(&bytes_[size_], word.text.data(), kShortWord);
  size_ += word.text.size();
}

[[gnu::noinline]] bool SqlShape::addName(const SqlToken& word,
                                         std::string_view statement) noexcept {
  // Without the name of its database.
  const std::string_view before =
      text().substr(0, text().ends_with('.') ? text().rfind(' ') : size_);
  const bool isTable =
      statement.substr(word.text.end() - statement.begin()).starts_with('.') ||
      route::isListed(before.substr(before.rfind(' ') + 1),
                      "database exists from into join schema table truncate update use");
  const SqlName name(word.text, isTable);
  const bool fits = hasRoomFor(name.text().size());
  if (fits) {
    append(name.text(), word.followsSpace);
  }
  return fits;
}

void SqlShape::addValue(bool space) noexcept {
  if ((text().ends_with('-') || text().ends_with('+')) && expectsOperand(size_ - 1)) {
    --size_;
    space = false;
  }
  if (const std::size_t end = endOfItemBefore(size_); end > 0 && bytes_[end - 1] == '?') {
    size_ = end;
  } else {
    append("?", space);
  }
}

// Equal rows in a list become one.
void SqlShape::addSymbol(const SqlToken& symbol) noexcept {
  append({symbol.text.data(), 1}, symbol.followsSpace);
  if (symbol.is('(') && depth_++ < opened_.size()) {
    opened_[depth_ - 1] = static_cast<std::uint16_t>(size_ - 1);
  } else if (symbol.is(')') && depth_ > 0 && --depth_ < opened_.size()) {
    const std::size_t end = endOfItemBefore(opened_[depth_]);
    if (text().substr(0, end).ends_with(text().substr(opened_[depth_]))) {
      size_ = end;
    }
  }
}

std::size_t SqlShape::trimmed(std::size_t end) const noexcept {
  return end > 0 && bytes_[end - 1] == ' ' ? end - 1 : end;
}

std::size_t SqlShape::endOfItemBefore(std::size_t start) const noexcept {
  const std::size_t end = trimmed(start);
  return end > 0 && bytes_[end - 1] == ',' ? trimmed(end - 1) : 0;
}

bool SqlShape::expectsOperand(std::size_t end) const noexcept {
  end = trimmed(end);
  const char last = end > 0 ? bytes_[end - 1] : ' ';
  return last == '(' || last == ',' || last == '[' || (last >= '<' && last <= '>');
}

// Without a row that was begun, so that the shape does not depend on where a long list is cut.
void SqlShape::dropRest() noexcept {
  for (std::size_t depth = std::min(depth_, opened_.size()); depth-- > 0;) {
    const std::size_t end = opened_[depth] < size_ ? endOfItemBefore(opened_[depth]) : 0;
    size_ = end > 0 && bytes_[end - 1] == ')' ? end : size_;
  }
  size_ = text().find_last_not_of(", -") + 1;
  append(kEllipsis, true);
}

}  // namespace hotframe::agent
