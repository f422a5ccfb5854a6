// Divides a statement into tokens as its server would, and says so where it cannot be sure.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace hotframe::agent {

enum class SqlDialect : std::uint8_t {
  kMysql,          // which may have NO_BACKSLASH_ESCAPES
  kEscapingMysql,  // which is known not to
  kPostgres,
  kSqlite,
  kUnknown,
};

// Words of up to eight small letters, with spaces between them. Each is kept as one number.
class SqlKeywords {
 public:
  consteval SqlKeywords(const char* list) {
    for (; *list != '\0'; ++list) {
      if (*list == ' ') {
        ++count_;
      } else if (keys_.at(count_ - 1) >> 56 != 0) {
        std::abort();  // which does not compile
      } else {
        keys_.at(count_ - 1) = keys_.at(count_ - 1) << 8 | static_cast<unsigned char>(*list);
      }
    }
  }

  // In any case.
  constexpr bool has(std::string_view word) const noexcept {
    if (word.size() > sizeof(std::uint64_t)) {
      return false;
    }
    std::uint64_t key = 0;
    for (const char c : word) {
      key = key << 8 | static_cast<unsigned char>(c | ' ');
    }
    return std::find(keys_.begin(), keys_.begin() + count_, key) != keys_.begin() + count_;
  }

 private:
  std::array<std::uint64_t, 10> keys_{};
  std::size_t count_ = 1;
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
  bool isAnyOf(const SqlKeywords& keywords) const noexcept {
    return type == Type::kWord && keywords.has(text);
  }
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
