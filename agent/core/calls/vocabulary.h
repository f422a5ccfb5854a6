// The names that a program's source and configuration spell out, as digests. Case and the marks
// between words do not count, so OrderItem and order_item are one name. It reads the program only
// as far as a question needs, and belongs to one thread.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hotframe::agent {

class Vocabulary {
 public:
  // In the order in which they are read.
  enum class Source { kRunningCode, kConfiguration, kLoadedCode };
  // Learns the texts of that source.
  using Read = void (*)(Source, Vocabulary&);

  explicit Vocabulary(Read read) : read_(read) {}

  // Takes each name in the text.
  void learn(std::string_view text);
  // True the first time, so that a part of the program is read once.
  bool isNew(std::uint64_t part);

  // Reads one source after another until `isAnswered`. If none does it, the same question makes it
  // read nothing again.
  template <typename IsAnswered>
  void readFor(std::string_view question, const IsAnswered& isAnswered) {
    if (isAnswered() || !isNew(digestOf(question))) {
      return;
    }
    for (const Source source :
         {Source::kRunningCode, Source::kConfiguration, Source::kLoadedCode}) {
      read_(source, *this);
      if (isAnswered()) {
        return;
      }
    }
  }
  // As far as it has read. The name is `stem` and then `ending`.
  bool has(std::string_view stem, std::string_view ending = {}) const noexcept {
    return names_.contains(digestOf(stem, ending));
  }

 private:
  class Digests {
   public:
    std::size_t size() const noexcept { return size_; }
    bool contains(std::uint64_t digest) const noexcept;
    // False if it is there already, or there are too many.
    bool add(std::uint64_t digest);

   private:
    std::size_t slotOf(std::uint64_t digest) const noexcept;

    std::vector<std::uint64_t> slots_;  // 0 is free
    std::size_t size_ = 0;
  };

  static std::uint64_t digestOf(std::string_view stem, std::string_view ending = {}) noexcept;
  void learnName(std::string_view name);

  const Read read_;
  Digests names_;
  Digests done_;  // parts that were read, and questions that were asked
};

constexpr bool isNameLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
}

// The one that the text starts with, such as 192.0.2.7, or nothing.
std::string_view ipv4AddressAt(std::string_view text) noexcept;

}  // namespace hotframe::agent
