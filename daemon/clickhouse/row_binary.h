// ClickHouse's RowBinary format, in which all data goes both ways. It has no escaping, so no name
// can be mistaken for anything else.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <protozero/varint.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "daemon/profile/units.h"

namespace hotframe::clickhouse {

static_assert(std::endian::native == std::endian::little);

// The end of 2105, where a DateTime ends. Later times are stored as the second before it.
inline constexpr Second kEndOfTime{std::chrono::seconds(4'291'747'200)};

inline Second storable(Second time) {
  return std::clamp(time, Second{}, kEndOfTime - std::chrono::seconds(1));
}

// Numbers, enums, ids, durations and times in nanoseconds are written as they are in memory.
template <typename T>
concept Plain = std::has_unique_object_representations_v<T> && !std::is_array_v<T> &&
                !std::is_convertible_v<T, std::string_view>;

class RowWriter {
 public:
  void put(const auto&... values) { (putOne(values), ...); }
  const std::string& bytes() const { return bytes_; }
  void clear() { bytes_.clear(); }
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  void putOne(const Plain auto& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void putOne(Amount amount) { putOne(amount.count()); }
  void putOne(Second time) {
    putOne(static_cast<std::uint32_t>(storable(time).time_since_epoch().count()));
  }
  void putOne(std::string_view text) {
    protozero::write_varint(std::back_inserter(bytes_), text.size());
    bytes_ += text;
  }
  void putOne(const std::pair<std::string, std::string>& pair) { put(pair.first, pair.second); }
  template <typename T>
  void putOne(const std::vector<T>& values) {
    protozero::write_varint(std::back_inserter(bytes_), values.size());
    for (const auto& value : values) {
      putOne(value);
    }
  }

  std::string bytes_;
};

class RowReader {
 public:
  explicit RowReader(std::string bytes) : bytes_(std::move(bytes)) {}

  bool more() const { return at_ < bytes_.size(); }
  void read(auto&... values) { (readOne(values), ...); }
  template <typename T>
  T get() {
    T value{};
    readOne(value);
    return value;
  }

 private:
  void need(std::size_t bytes) const {
    if (bytes > bytes_.size() - at_) {
      throw std::runtime_error("an answer of ClickHouse ends in the middle of a row");
    }
  }
  const char* take(std::size_t bytes) {
    need(bytes);
    return bytes_.data() + std::exchange(at_, at_ + bytes);
  }
  std::size_t readLength() {
    const char* next = bytes_.data() + at_;
    const auto length = protozero::decode_varint(&next, bytes_.data() + bytes_.size());
    at_ = next - bytes_.data();
    need(length);
    return length;
  }

  void readOne(Plain auto& value) {
    std::memcpy(static_cast<void*>(&value), take(sizeof value), sizeof value);
  }
  // Only sums are read, as `amountOf` gives them.
  void readOne(Amount& sum) {
    const auto low = get<std::uint64_t>();
    sum = Amount(Int128{get<std::uint32_t>()} << 64 | low);
  }
  void readOne(Second& time) { time = Second(std::chrono::seconds(get<std::uint32_t>())); }
  void readOne(std::string& text) {
    const auto length = readLength();
    text.assign(take(length), length);
  }
  template <typename T>
  void readOne(std::vector<T>& values) {
    values.resize(readLength());
    for (auto& value : values) {
      readOne(value);
    }
  }

  std::string bytes_;
  std::size_t at_ = 0;
};

using Select = std::function<RowReader(const std::string& sql)>;

}  // namespace hotframe::clickhouse
