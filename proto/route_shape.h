// What of a path may become a route: its words, with placeholders for ids, secrets and people. The
// agent applies this before a route leaves the process, and the daemon for agents that do not.
#pragma once

#include <cstdint>
#include <string>

#include "proto/route_words.h"

namespace hotframe::route {

inline constexpr std::string_view kNumber = "{number}";
inline constexpr std::string_view kUuid = "{uuid}";
inline constexpr std::string_view kHash = "{hash}";
inline constexpr std::string_view kEmail = "{email}";
inline constexpr std::string_view kName = "{name}";

// The route of all the requests that have no name and are answered with this status.
inline constexpr std::string_view kNotFound = "[not found]";
inline constexpr std::uint32_t kNotFoundStatus = 404;

// Takes the text up to the separator, and drops that too.
constexpr std::string_view takeUntil(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

// The one that the text starts with, or nothing.
constexpr std::string_view placeholderAt(std::string_view text) {
  for (const std::string_view placeholder : {kNumber, kUuid, kHash, kEmail, kName}) {
    if (text.starts_with(placeholder)) {
      return placeholder;
    }
  }
  return {};
}

// `list` has words in lower case, with spaces between them.
constexpr bool isListed(std::string_view word, std::string_view list) {
  const auto same = [](char listed, char c) { return listed == toLower(c); };
  while (!list.empty()) {
    if (std::ranges::equal(takeUntil(list, ' '), word, same)) {
      return true;
    }
  }
  return false;
}

// Such as ".json", or nothing.
constexpr std::string_view extensionOf(std::string_view segment) {
  const std::string_view end = segment.substr(std::min(segment.rfind('.'), segment.size()));
  return end.size() >= 3 && end.size() <= 5 && std::ranges::all_of(end.substr(1), isLower)
             ? end
             : std::string_view();
}

// Whether a shaped segment is one placeholder, perhaps with an extension.
constexpr bool isPlaceholder(std::string_view segment) {
  segment.remove_suffix(extensionOf(segment).size());
  return !segment.empty() && placeholderAt(segment) == segment;
}

inline constexpr std::size_t kUuidBytes = 36;

constexpr bool startsWithUuid(std::string_view text, char dash = '-') {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return text.size() >= kUuidBytes &&
         (text.size() == kUuidBytes || !isAlphanumeric(text[kUuidBytes])) &&
         std::equal(kShape.begin(), kShape.end(), text.begin(),
                    [dash](char shape, char c) { return shape == '-' ? c == dash : isHex(c); });
}

// For a run of letters and digits. Empty if it is no id.
constexpr std::string_view placeholderFor(std::string_view run) {
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(run, isDigit));
  if (digits == run.size()) {
    return kNumber;
  }
  return std::ranges::all_of(run, isHex) && run.size() >= (digits > 0 ? 7U : 16U) ? kHash : "";
}

// Calls `take` with the place and size of each stretch of letters or digits, and whether it is a
// number. The digits of sha256 belong to the word, and those of order1234 do not.
constexpr void forEachPartOfRun(std::string_view run, const auto& take) {
  constexpr std::size_t kMostDigitsInAWord = 3;
  for (std::size_t at = 0, end = 0; at < run.size(); at = end) {
    while (end < run.size() && isDigit(run[end]) == isDigit(run[at])) {
      ++end;
    }
    take(at, end - at, isDigit(run[at]) && end - at > kMostDigitsInAWord);
  }
}

// One segment of a path, or one value of a query. It is judged with its percent signs decoded, and
// what stays of it is spelt as it came.
class Segment {
 public:
  explicit Segment(std::string_view raw) : raw_(raw.substr(0, raw.find(';'))) { decode(); }

  void appendShape(std::string& route) const {
    const std::size_t start = route.size();
    const std::size_t at = text().find('@');
    if (at == 0 || text().starts_with('~')) {
      route.append(1, text().front()).append(size_ > 1 ? kName : "");
    } else if (at != std::string_view::npos && !isPixelRatio(text().substr(at + 1))) {
      route += kEmail;
    } else if (offsets_[size_] < raw_.size() || isBinary() || !appendWords(route)) {
      route.resize(start);
      route.append(kHash).append(extensionOf(raw_));
    }
  }

 private:
  static constexpr std::size_t kMaxBytes = 256;

  std::string_view text() const { return {text_.data(), size_}; }
  std::string_view raw(std::size_t from, std::size_t length) const {
    return raw_.substr(offsets_[from], offsets_[from + length] - offsets_[from]);
  }

  // Links get encoded twice, so %2540 is an @ too.
  void decode() {
    const auto value = [](char c) { return isDigit(c) ? c - '0' : toLower(c) - 'a' + 10; };
    for (std::size_t at = 0; at < raw_.size() && size_ < kMaxBytes;) {
      char c = raw_[at++];
      for (int times = 0;
           times < 3 && c == '%' && at + 1 < raw_.size() && isHex(raw_[at]) && isHex(raw_[at + 1]);
           ++times, at += 2) {
        c = static_cast<char>(value(raw_[at]) * 16 + value(raw_[at + 1]));
      }
      text_[size_++] = c;
      offsets_[size_] = static_cast<std::uint16_t>(at);
    }
  }

  // As in logo@2x.png.
  static bool isPixelRatio(std::string_view rest) {
    return rest.size() > 2 && isDigit(rest[0]) && rest[1] == 'x' &&
           isListed(rest.substr(2), ".png .jpg .jpeg .gif .webp .avif .svg");
  }

  // Encoded bytes that are not text in UTF-8.
  bool isBinary() const {
    if (size_ == raw_.size()) {
      return false;
    }
    int owed = 0;
    for (const char c : text()) {
      const auto byte = static_cast<unsigned char>(c);
      if (byte < ' ' || ((byte & 0xC0) == 0x80) != (owed > 0)) {
        return true;
      }
      owed = owed > 0 ? owed - 1 : byte >= 0xF0 ? 3 : byte >= 0xE0 ? 2 : byte >= 0xC0 ? 1 : 0;
    }
    return owed > 0;
  }

  // False if some of it is random. A token may have any separator in it, so then none of it stays.
  bool appendWords(std::string& route) const {
    RandomnessTest randomness;
    std::size_t hashes = 0;
    bool onlyPlainWords =
        text().find_first_of("-_") != 0 && !text().ends_with('-') && !text().ends_with('_');
    for (std::size_t at = 0, length = 0; at < size_; at += length) {
      const std::string_view rest = text().substr(at);
      length = std::ranges::find_if_not(rest, isAlphanumeric) - rest.begin();
      const std::string_view run = rest.substr(0, length);
      std::string_view placeholder;
      if (length == 0) {
        placeholder = rest.front() == '{' ? placeholderAt(rest) : "";
        length = std::max<std::size_t>(placeholder.size(), 1);
      } else if (startsWithUuid(rest)) {
        placeholder = kUuid;
        length = kUuidBytes;
      } else {
        placeholder = placeholderFor(run);
      }
      hashes += placeholder == kHash ? 1 : 0;
      if (!placeholder.empty() || run.empty()) {
        route += placeholder.empty() ? raw(at, length) : placeholder;
      } else {
        randomness.add(run);
        onlyPlainWords = onlyPlainWords && std::ranges::all_of(run, isLower);
        forEachPartOfRun(run, [&](std::size_t from, std::size_t size, bool isNumber) {
          route += isNumber ? kNumber : raw(at + from, size);
        });
      }
    }
    // What stands beside a hash is a name, as in app.3f2a9c1b.js, or else more of the same token.
    return !randomness.found() && (hashes == 0 || (hashes == 1 && onlyPlainWords));
  }

  std::string_view raw_;
  std::array<char, kMaxBytes> text_{};
  std::array<std::uint16_t, kMaxBytes + 1> offsets_{};  // where each byte is in `raw_`
  std::size_t size_ = 0;
};

// Whether a shaped segment is someone's name, going by the segment before it.
constexpr bool namesAPerson(std::string_view before, std::string_view segment) {
  constexpr std::string_view kPeople = "author authors members people profiles u users";
  constexpr std::string_view kActions =
      "account activate active add all api auth autocomplete avatar batch bulk change check "
      "confirm confirmation count create current dashboard delete destroy edit export feed filter "
      "find forgot get groups import index info invitation invitations invite list login logout "
      "lookup manage me my new notifications online page password permissions preferences profile "
      "query register remove reset roles save search self session sessions set settings show sign "
      "signin signout signup stats status store sync token unlock update upload validate verify "
      "view";
  if (!isListed(before, kPeople) || segment.empty() || isPlaceholder(segment) ||
      segment.ends_with(".php")) {
    return false;
  }
  const std::size_t word =
      std::find_if_not(segment.begin() + 1, segment.end(), isLower) - segment.begin();
  return !isListed(segment.substr(0, word), kActions);
}

// Stops soon after the route has `maxBytes`.
inline void appendPath(std::string_view path, std::size_t maxBytes, std::string& route) {
  for (std::string_view before; !path.empty() && route.size() < maxBytes;) {
    const bool isLast = path.find('/') == std::string_view::npos;
    const std::string_view segment = takeUntil(path, '/');
    const std::size_t start = route.size();
    Segment(segment).appendShape(route);
    if (namesAPerson(before, std::string_view(route).substr(start))) {
      route.resize(start);
      route += kName;
    }
    route += isLast ? "" : "/";
    before = segment;
  }
}

}  // namespace hotframe::route
