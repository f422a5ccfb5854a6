#include "agent/core/calls/vocabulary.h"

#include <algorithm>
#include <utility>

#include "proto/route_words.h"

namespace hotframe::agent {
namespace {

constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;

bool isInName(char c) { return isNameLetter(c) || route::isDigit(c) || c == '_' || c == '-'; }

}  // namespace

std::string_view ipv4AddressAt(std::string_view text) noexcept {
  std::size_t end = 0;
  for (int part = 0; part < 4; ++part) {
    if (part > 0 && (end == text.size() || text[end++] != '.')) {
      return {};
    }
    const std::size_t start = end;
    while (end < text.size() && route::isDigit(text[end])) {
      ++end;
    }
    if (end == start) {
      return {};
    }
  }
  return text.substr(0, end);
}

std::uint64_t Vocabulary::digestOf(std::string_view stem, std::string_view ending) noexcept {
  std::uint64_t digest = kMixer;
  for (const std::string_view part : {stem, ending}) {
    for (const char c : part) {
      if (c != '_' && c != '-') {
        digest = (digest ^ static_cast<unsigned char>(route::toLower(c))) * kMixer;
        digest ^= digest >> 32;
      }
    }
  }
  return digest;
}

void Vocabulary::learn(std::string_view text) {
  constexpr std::size_t kLongestName = 128;
  while (!text.empty()) {
    std::string_view name = route::isDigit(text.front()) ? ipv4AddressAt(text) : "";
    if (!name.empty()) {
      names_.add(digestOf(name));
    } else {
      name = {text.begin(), std::ranges::find_if_not(text, isInName)};
      if (!name.empty() && name.size() <= kLongestName) {
        learnName(name);
      }
    }
    text.remove_prefix(std::max<std::size_t>(name.size(), 1));
  }
}

// Also the parts between its numbers, since log_2024 is asked for as log_{number}.
void Vocabulary::learnName(std::string_view name) {
  names_.add(digestOf(name));
  // A model's magic methods name its columns.
  if (name.size() > 3 && route::isUpper(name[3]) && name.substr(1).starts_with("et") &&
      (name[0] == 'g' || name[0] == 's')) {
    names_.add(digestOf(name.substr(3)));
  }
  for (const char* start = name.begin(); start != name.end();) {
    const std::string_view part(start, std::find_if(start, name.end(), route::isDigit));
    if (part.size() > 1 && part.size() < name.size()) {
      names_.add(digestOf(part));
    }
    start = std::find_if_not(part.end(), name.end(), route::isDigit);
  }
}

bool Vocabulary::isNew(std::uint64_t part) {
  constexpr std::size_t kMostRemembered = 90'000;
  if (done_.size() > kMostRemembered) {
    done_ = {};
  }
  return done_.add(part * kMixer | 1);
}

std::size_t Vocabulary::Digests::slotOf(std::uint64_t digest) const noexcept {
  for (std::size_t index = digest >> 32;; ++index) {
    const std::size_t slot = index & (slots_.size() - 1);
    if (slots_[slot] == digest || slots_[slot] == 0) {
      return slot;
    }
  }
}

bool Vocabulary::Digests::contains(std::uint64_t digest) const noexcept {
  return !slots_.empty() && slots_[slotOf(digest)] != 0;
}

bool Vocabulary::Digests::add(std::uint64_t digest) {
  constexpr std::size_t kFewestSlots = 512;
  constexpr std::size_t kMostSlots = 1 << 19;
  if (size_ * 4 >= slots_.size() * 3) {
    if (slots_.size() == kMostSlots) {
      return false;
    }
    const std::size_t more = std::max(kFewestSlots, slots_.size() * 2);
    for (const std::uint64_t known : std::exchange(slots_, std::vector<std::uint64_t>(more))) {
      if (known != 0) {
        slots_[slotOf(known)] = known;
      }
    }
  }
  const bool isAdded = std::exchange(slots_[slotOf(digest)], digest) == 0;
  size_ += isAdded ? 1 : 0;
  return isAdded;
}

}  // namespace hotframe::agent
