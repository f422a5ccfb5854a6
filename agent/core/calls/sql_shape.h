// A statement without its values: its words, with ? for each literal or placeholder, one ? for a
// list of them, and no comments. Where the rest is in doubt or too long, it ends in an ellipsis.
#pragma once

#include <array>

#include "agent/core/calls/sql_lexer.h"

namespace hotframe::agent {

class SqlShape {
 public:
  // No more of a statement is looked at.
  static constexpr std::size_t kMaxStatementBytes = std::size_t{64} << 10;
  static constexpr std::size_t kMaxBytes = 2000;

  SqlShape(SqlDialect dialect, std::string_view statement) noexcept;

  std::string_view text() const noexcept { return {bytes_.data(), size_}; }

 private:
  static constexpr std::size_t kShortWord = 16;

  bool hasRoomFor(std::size_t bytes) const noexcept;
  void append(std::string_view more, bool space) noexcept;
  void addWord(const SqlToken& word, std::string_view statement) noexcept;
  // With placeholders for its ids. False if there is no room.
  bool addName(const SqlToken& word, std::string_view statement) noexcept;
  void addValue(bool space) noexcept;
  void addSymbol(const SqlToken& symbol) noexcept;
  // Where the text before `end` ends without a last space.
  std::size_t trimmed(std::size_t end) const noexcept;
  // Where the item before that ends, if a comma lies between. Otherwise 0.
  std::size_t endOfItemBefore(std::size_t start) const noexcept;
  bool expectsOperand(std::size_t end) const noexcept;
  void dropRest() noexcept;

  std::array<char, kMaxBytes + kShortWord> bytes_;
  std::size_t size_ = 0;
  std::array<std::uint16_t, 32> opened_;  // where the open parentheses are
  std::size_t depth_ = 0;
};

}  // namespace hotframe::agent
