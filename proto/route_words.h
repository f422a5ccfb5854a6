// Tells words from random text. Two explanations of a text compete: that someone wrote it, and that
// its characters were drawn from an alphabet. Each has a cost in bits, and the cheaper one wins.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "proto/route_letter_pairs.h"

namespace hotframe::route {

// <cctype> follows the locale, which the application may change at any time.
constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool isUpper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool isLetter(char c) { return isLower(c) || isUpper(c); }
constexpr bool isAlphanumeric(char c) { return isDigit(c) || isLetter(c); }
constexpr char toLower(char c) { return isUpper(c) ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr char toUpper(char c) { return isLower(c) ? static_cast<char>(c - 'a' + 'A') : c; }
constexpr bool isHex(char c) { return isDigit(c) || (toLower(c) >= 'a' && toLower(c) <= 'f'); }

// The cost of one letter after another. Anything but a letter stands for the edge of a word.
constexpr double pairBits(char first, char second) {
  const auto index = [](char c) { return isLetter(c) ? toLower(c) - 'a' + 1 : 0; };
  return (kLetterPairs[index(first)][index(second)] - 'a') / 2.0;
}

// What a run of letters and digits costs as something written, such as "listObjectsV2".
constexpr double writtenBits(std::string_view run) {
  constexpr double kDigit = 3.3;
  // The letters of an abbreviation follow no language, and any of them may be its last.
  constexpr double kMostInCapitals = 6;
  double bits = 0;
  char earlier = ' ';
  char last = ' ';
  const auto endOfWord = [&] {
    return !isLetter(last)                     ? 0
           : isUpper(last) && isUpper(earlier) ? 1.5
           : isLetter(earlier)                 ? pairBits(last, ' ')
                                               : 5;
  };
  for (const char c : run) {
    if (isDigit(c)) {
      bits += kDigit + (isDigit(last) ? 1 : endOfWord() + 3);
    } else if (!isLetter(last)) {
      bits += pairBits(' ', c) + (isDigit(last) ? 3 : 0) + (isUpper(c) ? 1.5 : 0);
    } else if (isLower(c)) {
      bits += pairBits(last, c) + (isUpper(last) && isUpper(earlier) ? 3.5 : 0);
    } else if (isLower(last)) {
      bits += endOfWord() + 2 + pairBits(' ', c);
    } else {
      bits += std::min(pairBits(last, c), kMostInCapitals) + (isUpper(earlier) ? 0.5 : 2.5);
    }
    earlier = last;
    last = c;
  }
  return bits + endOfWord();
}

// Is given the runs of letters and digits in a text, and looks for a stretch of them that is
// random. Words on either side of it do not hide it.
class RandomnessTest {
 public:
  constexpr void add(std::string_view run) {
    unsigned kinds = 0;
    int numbers = 0;
    for (char last = ' '; const char c : run) {
      kinds |= isDigit(c) ? kDigits : (isLower(c) ? kLowerHex : kUpperHex) << (isHex(c) ? 0 : 1);
      numbers += isDigit(c) && !isDigit(last) ? 1 : 0;
      last = c;
    }
    const bool isAbbreviation = run.size() <= 3 && (kinds & ~kLower) == 0;
    // Most secrets are long, with digits here and there, so such a run has more to prove.
    const double suspicion = numbers > 1 ? std::max(0.0, static_cast<double>(run.size()) - 10) : 0;
    const double written = writtenBits(run) + suspicion;
    for (std::size_t i = 0; i < kAlphabets.size(); ++i) {
      const Alphabet& alphabet = kAlphabets[i];
      const double drawn = alphabet.bits * static_cast<double>(run.size()) + kEndOfRun;
      const double gain = isAbbreviation ? std::min(written - drawn, 2.0) : written - drawn;
      lead_[i] = (kinds & ~alphabet.kinds) != 0 ? 0 : std::max(0.0, lead_[i] + gain);
      found_ = found_ || lead_[i] > alphabet.margin;
    }
  }
  constexpr bool found() const { return found_; }

 private:
  static constexpr unsigned kDigits = 1;
  static constexpr unsigned kLowerHex = 2;
  static constexpr unsigned kUpperHex = 8;
  static constexpr unsigned kLower = kLowerHex | kLowerHex << 1;
  static constexpr unsigned kUpper = kUpperHex | kUpperHex << 1;
  static constexpr double kEndOfRun = 3;

  struct Alphabet {
    unsigned kinds;
    // Of a character. It is less than the true cost, so that the longer a text is, the more it
    // must look like words.
    double bits;
    // By which it must win, since short names such as "xmlrpc" and "k8s" are no words either.
    double margin;
  };
  static constexpr std::array<Alphabet, 6> kAlphabets{{
      {kLower, 4.4, 16},
      {kUpper, 4.4, 16},
      {kDigits | kLowerHex | kUpperHex, 4, 20},
      {kDigits | kLower, 4.7, 16},
      {kDigits | kUpper, 4.7, 16},
      {kDigits | kLower | kUpper, 5.4, 16},
  }};

  std::array<double, kAlphabets.size()> lead_{};
  bool found_ = false;
};

}  // namespace hotframe::route
