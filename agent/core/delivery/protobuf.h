// As much of protobuf's encoding as agent.proto uses. With it the extension builds from a compiler
// and PHP's headers alone. `Fields` is one of the enums in wire_fields.h.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace hotframe::agent::protobuf {

enum class Type : std::uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

class Varint {
 public:
  static constexpr std::size_t kMaxBytes = 10;

  explicit Varint(std::uint64_t value) noexcept {
    for (; value >= 0x80; value >>= 7) {
      bytes_[size_++] = static_cast<char>(value | 0x80);
    }
    bytes_[size_++] = static_cast<char>(value);
  }
  std::string_view bytes() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::array<char, kMaxBytes> bytes_;
  std::size_t size_ = 0;
};

// Appends a message's fields to a string. Nothing else may change that string while it lives,
// apart from the writers that it opens.
template <typename Fields>
class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  // It only shortens the string, so it needs no memory.
  ~Writer() {
    if (start_ != 0) {
      const Varint length(out_.size() - start_);
      const std::size_t room = start_ - Varint::kMaxBytes;
      const std::size_t used = length.bytes().copy(&out_[room], Varint::kMaxBytes);
      out_.erase(room + used, Varint::kMaxBytes - used);
    }
  }

  template <typename Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void add(Fields field, Number number) {
    appendKey(field, Type::kVarint);
    append(static_cast<std::uint64_t>(number));
  }
  // A text, or a message that is already encoded.
  void add(Fields field, std::string_view bytes) {
    appendKey(field, Type::kBytes);
    append(bytes.size());
    out_ += bytes;
  }
  void addSigned(Fields field, std::int64_t number) {
    add(field, static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63));
  }
  void addFixed(Fields field, std::uint64_t number) {
    appendKey(field, Type::kFixed64);
    for (int shift = 0; shift < 64; shift += 8) {
      out_ += static_cast<char>(number >> shift);
    }
  }
  void addPacked(Fields field, const auto& numbers) {
    if (!numbers.empty()) {
      Writer packed = open<Fields>(field);
      for (const std::uint64_t number : numbers) {
        packed.append(number);
      }
    }
  }
  // A message inside this one. It ends with the writer that is returned.
  template <typename Inner>
  Writer<Inner> open(Fields field) {
    appendKey(field, Type::kBytes);
    out_.append(Varint::kMaxBytes, '\0');
    return {out_, out_.size()};
  }

 private:
  template <typename>
  friend class Writer;

  Writer(std::string& out, std::size_t start) : out_(out), start_(start) {}

  void append(std::uint64_t number) {
    if (number < 0x80) {
      out_ += static_cast<char>(number);
    } else {
      out_ += Varint(number).bytes();
    }
  }
  void appendKey(Fields field, Type type) {
    append(static_cast<std::uint64_t>(field) << 3 | static_cast<std::uint64_t>(type));
  }

  std::string& out_;
  const std::size_t start_ = 0;  // of an inner message, after the room for its length
};

// Goes through a message's fields. Throws std::runtime_error where the message is malformed.
template <typename Fields>
class Reader {
 public:
  explicit Reader(std::string_view message) : rest_(message) {}

  bool next() {
    if (rest_.empty()) {
      return false;
    }
    key_ = takeVarint();
    switch (static_cast<Type>(key_ & 7)) {
      case Type::kVarint:
        number_ = takeVarint();
        return true;
      case Type::kBytes:
        bytes_ = take(takeVarint());
        return true;
      case Type::kFixed64:
        take(8);
        return true;
      case Type::kFixed32:
        take(4);
        return true;
    }
    throw std::runtime_error("a field has an unknown type");
  }
  bool isNumber(Fields field) const { return is(field, Type::kVarint); }
  bool isBytes(Fields field) const { return is(field, Type::kBytes); }
  std::uint64_t number() const { return number_; }
  std::string_view bytes() const { return bytes_; }

 private:
  bool is(Fields field, Type type) const {
    return key_ >> 3 == static_cast<std::uint64_t>(field) && static_cast<Type>(key_ & 7) == type;
  }
  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) {
      throw std::runtime_error("a message ends in the middle of a field");
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::uint64_t takeVarint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1).front());
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    throw std::runtime_error("a number is longer than ten bytes");
  }

  std::string_view rest_;
  std::uint64_t key_ = 0;
  std::uint64_t number_ = 0;
  std::string_view bytes_;
};

}  // namespace hotframe::agent::protobuf
