// A name in a statement, with the placeholders of routes for the ids that a program has built into
// it, as in wp_12_posts.
#pragma once

#include <array>
#include <string_view>

namespace hotframe::agent {

class SqlName {
 public:
  // The name may have its quotes. Columns are often numbered, as in line_2, so a small number at
  // the end is an id only in a table or a database.
  SqlName(std::string_view name, bool isTable) noexcept;

  std::string_view text() const noexcept { return {bytes_.data(), size_}; }

 private:
  void append(std::string_view more) noexcept;
  void appendRun(std::string_view run) noexcept;

  std::array<char, 256> bytes_;
  std::size_t size_ = 0;
};

}  // namespace hotframe::agent
