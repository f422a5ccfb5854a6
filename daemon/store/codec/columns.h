// Columns of numbers as one compressed blob: the number of columns, the bytes of each, and then the
// columns, all as varints. A column's last zeros are left out, so reading past its end gives zero.
#pragma once

#include <string>
#include <vector>

#include "daemon/store/codec/segment.h"

namespace hotframe {

// Far more than a block is given.
inline constexpr std::uint64_t kMaxColumnRows = 1U << 26;

class ColumnWriter {
 public:
  explicit ColumnWriter(std::size_t columns) : columns_(columns) {}

  void put(std::size_t column, std::uint64_t number) { append(columns_[column], number); }
  void putSigned(std::size_t column, std::int64_t number) {
    put(column, (static_cast<std::uint64_t>(number) << 1) ^ (number >> 63));
  }
  std::string finish() &&;

 private:
  static void append(std::string& bytes, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
      bytes += static_cast<char>(number | 0x80);
    }
    bytes += static_cast<char>(number);
  }

  std::vector<std::string> columns_;
};

// Throws DamagedError.
class ColumnReader {
 public:
  ColumnReader(std::string_view blob, std::size_t columns);

  bool hasMore(std::size_t column) const { return columns_[column].next != columns_[column].end; }
  [[gnu::always_inline]] std::uint64_t get(std::size_t column) {
    auto& rest = columns_[column];
    return rest.next == rest.end ? 0 : *rest.next < 0x80 ? *rest.next++ : getLong(rest);
  }
  [[gnu::always_inline]] std::int64_t getSigned(std::size_t column) {
    const auto number = get(column);
    return static_cast<std::int64_t>((number >> 1) ^ -(number & 1));
  }
  [[gnu::always_inline]] std::uint32_t getCount(std::size_t column) {
    const auto count = get(column);
    requireSound(count <= kMaxColumnRows, "a block has too many rows");
    return static_cast<std::uint32_t>(count);
  }

  // Rows that differ from each other take room, so a small block cannot ask for much memory.
  std::size_t maxDistinct() const { return 2 * bytes_.size(); }
  // The number of such rows, of which `earlier` have been read already.
  std::uint32_t getDistinctCount(std::size_t column, std::size_t earlier = 0) {
    const auto count = getCount(column);
    requireSound(earlier + count <= maxDistinct(), "a block has too many rows");
    return count;
  }

 private:
  struct Rest {
    const std::uint8_t* next = nullptr;
    const std::uint8_t* end = nullptr;
  };

  static std::uint64_t getLong(Rest& rest);

  std::string bytes_;
  std::vector<Rest> columns_;
};

// Weights are written as ticks and what is left, which is mostly nothing.
inline Amount weightOf(std::uint64_t ticks, std::uint64_t tick, std::uint64_t rest) {
  const Amount weight(static_cast<std::int64_t>(ticks * tick + rest));
  requireSound(weight >= Amount{}, "a weight is out of range");
  return weight;
}

}  // namespace hotframe
