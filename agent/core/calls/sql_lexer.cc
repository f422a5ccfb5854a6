#include "agent/core/calls/sql_lexer.h"

#include <algorithm>
#include <array>

#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

using route::isDigit;

constexpr bool isHighByte(char c) { return static_cast<unsigned char>(c) >= 0x80; }
constexpr bool isSqlSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

enum SqlCharacter : std::uint8_t { kNotInWords, kWordLetter, kWordDigit };

constexpr auto kInSqlWords = [] {
  std::array<SqlCharacter, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    const auto c = static_cast<char>(byte);
    const bool isLetter = isHighByte(c) || route::isLetter(c) || c == '_' || c == '$';
    table[byte] = isLetter ? kWordLetter : isDigit(c) ? kWordDigit : kNotInWords;
  }
  return table;
}();

constexpr SqlCharacter kindInSql(char c) { return kInSqlWords[static_cast<unsigned char>(c)]; }
constexpr bool isInSqlWord(char c) { return kindInSql(c) != kNotInWords; }
constexpr bool startsSqlWord(char c) { return kindInSql(c) == kWordLetter && c != '$'; }

}  // namespace

bool SqlToken::looksLikeName() const noexcept {
  const std::string_view name = text.substr(1, text.size() - 2);
  return !name.empty() && startsSqlWord(name[0]) && std::ranges::all_of(name, isInSqlWord);
}

SqlToken SqlLexer::next() noexcept {
  const std::size_t previousEnd = position_;
  position_ += at(position_) == ' ' ? 1 : 0;
  for (std::size_t start = position_;; start = position_) {
    const char c = at(position_);
    if (isSqlSpace(c)) {
      ++position_;
    } else if ((c == '-' || c == '/' || c == '#') && !skipComment()) {
      return {Type::kDoubt, true, false, {}};
    } else if (position_ == start) {
      tookPlainWord_ = false;
      const Type type = takeToken();
      return {
          type, start != previousEnd, tookPlainWord_, {text_.data() + start, position_ - start}};
    }
  }
}

inline void SqlLexer::skipWord() noexcept {
  std::size_t end = position_;
  unsigned kinds = 0;
  while (end < text_.size() && isInSqlWord(text_[end])) {
    kinds |= kindInSql(text_[end++]);
  }
  tookPlainWord_ = kinds == kWordLetter;
  position_ = end;
}

bool SqlLexer::skipComment() noexcept {
  const std::string_view rest = text_.substr(position_);
  if (rest.starts_with("/*")) {
    return skipBlockComment();
  }
  if (rest.starts_with("--")) {
    // To MySQL that is two minus signs, but the author may have meant a comment.
    if (isMysql() && rest.size() > 2 && !isSqlSpace(rest[2])) {
      return false;
    }
  } else if (rest[0] != '#' || dialect_ == SqlDialect::kPostgres) {
    return true;
  } else if (!isMysql()) {
    return false;
  }
  const std::string_view line = rest.substr(0, rest.find('\n'));
  const std::size_t carriageReturn = std::min(line.find('\r'), line.size());
  position_ += dialect_ == SqlDialect::kPostgres ? carriageReturn : line.size();
  return dialect_ != SqlDialect::kUnknown || carriageReturn + 1 >= line.size();
}

bool SqlLexer::skipBlockComment() noexcept {
  const std::size_t start = position_ += 2;
  for (int depth = 1; depth > 0;) {
    if (position_ >= text_.size()) {
      return false;
    }
    const std::string_view pair = text_.substr(position_, 2);
    const bool nests = pair == "/*" && !isMysql() && dialect_ != SqlDialect::kSqlite;
    if (nests && dialect_ == SqlDialect::kUnknown) {
      return false;
    }
    depth += nests ? 1 : pair == "*/" ? -1 : 0;
    position_ += nests || pair == "*/" ? 2 : 1;
  }
  // MySQL reads these as code, or not, by its version. So a string in one may hide the end.
  const std::string_view body = text_.substr(start, position_ - start);
  const bool mayBeCode = body.starts_with('!') || body.starts_with("M!") || body.starts_with('+');
  return !mayBeCode || (body.find_first_of("'\"`#") == body.npos && body.find("--") == body.npos &&
                        body.find("/*") == body.npos);
}

inline SqlToken::Type SqlLexer::takeToken() noexcept {
  const char c = at(position_);
  if (startsSqlWord(c)) {
    return takeWord();
  }
  const char following = at(position_ + 1);
  if (isDigit(c) || (c == '.' && isDigit(following))) {
    return takeNumber();
  }
  switch (c) {
    case '\0':
      return position_ == text_.size() ? Type::kEnd : Type::kDoubt;
    case '\\':
      return Type::kDoubt;
    case '\'':
      return takeString(dialect_ == SqlDialect::kEscapingMysql);
    case '"': {
      const Type type = takeString(dialect_ == SqlDialect::kEscapingMysql);
      return type == Type::kValue ? Type::kDoubleQuoted : type;
    }
    case '`':
      return dialect_ == SqlDialect::kPostgres ? Type::kDoubt : takeQuotedName('`');
    case '$':
      return takeDollar();
    case '?':
      for (++position_; isDigit(at(position_));) {
        ++position_;
      }
      return Type::kValue;
    case ':':
      if (isInSqlWord(following) && following != '$' && at(position_ - 1) != ':') {
        // As in a[1:$$2$$], a dollar may start a string here.
        for (++position_; isInSqlWord(at(position_)) && at(position_) != '$';) {
          ++position_;
        }
        return at(position_) == '$' ? Type::kDoubt : Type::kValue;
      }
      break;
    case '[':
      if (dialect_ == SqlDialect::kSqlite) {
        return takeQuotedName(']');
      }
      break;
    default:
      break;
  }
  ++position_;
  return Type::kSymbol;
}

inline SqlToken::Type SqlLexer::takeWord() noexcept {
  const std::size_t start = position_;
  skipWord();
  if (at(position_) != '\'') {
    return Type::kWord;
  }
  const std::string_view prefix = text_.substr(start, position_ - start);
  if (route::isListed(prefix, "q nq")) {
    return Type::kDoubt;  // Oracle's q'[it's]'
  }
  if (!route::isListed(prefix, "b e n x")) {
    return Type::kWord;
  }
  return takeString(dialect_ == SqlDialect::kEscapingMysql ||
                    (dialect_ == SqlDialect::kPostgres && route::isListed(prefix, "e")));
}

// Also 0xff, 1_000 and 1.5e-3, and whatever else is joined to a digit.
SqlToken::Type SqlLexer::takeNumber() noexcept {
  for (++position_;; ++position_) {
    const char c = at(position_);
    const bool isSign = (c == '-' || c == '+') && route::toLower(at(position_ - 1)) == 'e' &&
                        isDigit(at(position_ + 1));
    if (c == '$' && dialect_ != SqlDialect::kPostgres) {
      return Type::kDoubt;
    }
    if (c == '$' || !(isInSqlWord(c) || c == '.' || isSign)) {
      return Type::kValue;
    }
  }
}

SqlToken::Type SqlLexer::takeString(bool backslashEscapes) noexcept {
  const char quote = text_[position_++];
  for (;;) {
    const std::size_t found = text_.find(quote, position_);
    if (found == text_.npos) {
      return Type::kUnclosed;
    }
    position_ = found + 1;
    const std::size_t before = text_.find_last_not_of('\\', found - 1);
    const std::size_t backslashes = found - 1 - before;
    // In GBK and Shift JIS a backslash can be the second half of a character.
    if (backslashes > 0 && isHighByte(text_[before])) {
      return Type::kDoubt;
    }
    if (backslashes % 2 == 1) {
      if (!backslashEscapes) {
        return Type::kDoubt;
      }
    } else if (at(position_) == quote) {
      ++position_;
    } else {
      // As in 'O'Brien', from a program that does not escape its values.
      return isInSqlWord(at(position_)) ? Type::kDoubt : Type::kValue;
    }
  }
}

SqlToken::Type SqlLexer::takeQuotedName(char close) noexcept {
  const std::size_t start = position_;
  for (++position_; position_ < text_.size() && text_[position_] != close; ++position_) {
    if (text_[position_] == '\'' || text_[position_] == '"') {
      return Type::kDoubt;
    }
  }
  if (position_ == text_.size()) {
    return Type::kUnclosed;
  }
  // A backtick too can be the second half of a character.
  const char following = at(++position_);
  return isHighByte(at(start - 1)) || following == close || isInSqlWord(following) ? Type::kDoubt
                                                                                   : Type::kWord;
}

SqlToken::Type SqlLexer::takeDollar() noexcept {
  const std::size_t start = position_++;
  if (dialect_ == SqlDialect::kSqlite) {
    skipWord();
    return at(position_) == '(' || at(position_) == ':' ? Type::kDoubt : Type::kValue;
  }
  if (dialect_ != SqlDialect::kPostgres) {
    return Type::kDoubt;
  }
  if (isDigit(at(position_))) {
    return takeNumber();
  }
  while (isInSqlWord(at(position_)) && at(position_) != '$') {
    ++position_;
  }
  // A long tag would make the search for its twin slow.
  constexpr std::size_t kLongestTag = 64;
  if (at(position_) != '$' || position_ - start > kLongestTag) {
    return Type::kDoubt;
  }
  const std::string_view tag = text_.substr(start, ++position_ - start);
  const std::size_t end = text_.find(tag, position_);
  if (end == text_.npos) {
    return Type::kUnclosed;
  }
  position_ = end + tag.size();
  return Type::kValue;
}

}  // namespace hotframe::agent
