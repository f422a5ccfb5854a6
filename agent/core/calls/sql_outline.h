// A statement with 0 for each plain number, which has the same shape. Most statements differ from
// an earlier one only in their ids, and this is much quicker to make than the shape.
#pragma once

#include <array>
#include <string_view>

namespace hotframe::agent {

class SqlOutline {
 public:
  static constexpr std::size_t kMaxBytes = 2048;

  // Of no more than kMaxBytes.
  explicit SqlOutline(std::string_view statement) noexcept;

  std::string_view text() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::array<char, kMaxBytes> bytes_;
  std::size_t size_ = 0;
};

}  // namespace hotframe::agent
