// Divides a statement into tokens as its server would, and says so where it cannot be sure.
#pragma once

#include <cstdint>
#include <string_view>

namespace hotframe::agent {

enum class SqlDialect : std::uint8_t {
  kMysql,          // which may have NO_BACKSLASH_ESCAPES
  kEscapingMysql,  // which is known not to
  kPostgres,
  kSqlite,
  kUnknown,
};

struct SqlToken {
  enum class Type : std::uint8_t {
    kWord,          // also a name in backticks or brackets
    kDoubleQuoted,  // a name or a string
    kValue,         // a literal or a placeholder
    kSymbol,        // one character
    // Nothing follows these.
    kEnd,
    kDoubt,     // what comes next depends on the server's settings, or is not SQL
    kUnclosed,  // a string without an end, so the earlier quotes may have been paired wrongly
  };
  Type type = Type::kEnd;
  bool followsSpace = false;  // or a comment
  bool isPlainWord = false;   // without digits and quotes
  std::string_view text;

  bool is(char symbol) const noexcept { return type == Type::kSymbol && text[0] == symbol; }
  // `keywords` are in lower case, with spaces between them.
  bool isAnyOf(std::string_view keywords) const noexcept;
  bool isLast() const noexcept { return type >= Type::kEnd; }
  // For kDoubleQuoted: whether it would be a word without its quotes.
  bool looksLikeName() const noexcept;
};

class SqlLexer {
 public:
  SqlLexer(SqlDialect dialect, std::string_view statement) noexcept
      : dialect_(dialect), text_(statement) {}

  SqlToken next() noexcept;

 private:
  using Type = SqlToken::Type;

  bool isMysql() const noexcept { return dialect_ <= SqlDialect::kEscapingMysql; }
  char at(std::size_t index) const noexcept { return index < text_.size() ? text_[index] : '\0'; }
  void skipWord() noexcept;
  // False if its end is in doubt. Both leave the position alone if there is no comment.
  bool skipComment() noexcept;
  bool skipBlockComment() noexcept;
  Type takeToken() noexcept;
  Type takeWord() noexcept;
  Type takeNumber() noexcept;
  Type takeString(bool backslashEscapes) noexcept;
  Type takeQuotedName(char close) noexcept;
  Type takeDollar() noexcept;

  SqlDialect dialect_;
  std::string_view text_;
  std::size_t position_ = 0;
  bool tookPlainWord_ = false;
};

}  // namespace hotframe::agent
