#include "agent/core/calls/spelt_names.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "agent/core/calls/sql_name.h"
#include "agent/core/os/word_digest.h"
#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

// For statements that come from elsewhere than the code, and the agent's own. None is a common name
// of a person.
constexpr std::string_view kWordsOfSql =
    "add all alter analyze and any array as asc autocommit avg begin between by call cascade case "
    "cast check coalesce collate column commit concat conflict connect constraint copy count "
    "create cross currval database date deallocate default delete desc distinct do drop duplicate "
    "else end except execute exists explain false fetch first for foreign from full group having "
    "id if ifnull ignore ilike in index inner insert intersect interval into is join key lastval "
    "left like limit lock lower max min names not nothing now null offset on only or order outer "
    "over partition ping pragma primary recursive references release replace returning right "
    "rollback row rows savepoint schema select set show start sum table tables then to transaction "
    "true truncate union unique update upper use using value values view when where with";
constexpr std::string_view kWordsOfServers =
    "admin api app auth backend cache cdn cloud cluster co com data db default dev edu file gov "
    "home http info internal lan lib local localhost mail mariadb master memcached memory more "
    "mysql mysqld net of org pgsql pool postgres postgresql primary prod production read redis "
    "replica run search server service sock sqlite srv staging static storage svc test tmp var web "
    "www";

constexpr std::string_view kAddress = "{address}";

bool isJoint(char c) { return c == '_' || c == '-'; }

std::string_view nameAt(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, [](char c) {
            return isNameLetter(c) || route::isDigit(c) || isJoint(c);
          })};
}

// Frameworks name a table by the plural of a class.
bool hasInAnyNumber(const Vocabulary& vocabulary, std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kEndings{
      {{"", ""},
       {"s", ""},
       {"es", ""},
       {"es", "is"},
       {"ies", "y"},
       {"ves", "f"},
       {"ves", "fe"},
       {"ices", "ex"},
       {"ices", "ix"},
       {"ia", "ion"},
       {"men", "man"},
       {"children", "child"},
       {"people", "person"}}};
  return std::ranges::any_of(kEndings, [&](const auto& ending) {
    return name.ends_with(ending.first) &&
           vocabulary.has(name.substr(0, name.size() - ending.first.size()), ending.second);
  });
}

// A name's words and numbers, and which of them are outside every known name that it is made of.
class WordsOfName {
 public:
  explicit WordsOfName(std::string_view name) : name_(name) {
    for (const char* at = name.begin(); at != name.end(); ++at) {
      const bool continues = at != name.begin() && !isJoint(at[-1]) &&
                             route::isDigit(at[-1]) == route::isDigit(*at) &&
                             !(route::isLower(at[-1]) && route::isUpper(*at));
      if (isJoint(*at)) {
        continue;
      }
      if (continues || count_ == words_.size()) {
        words_[count_ - 1] = {words_[count_ - 1].begin(), at + 1};
      } else {
        words_[count_++] = {at, 1};
      }
    }
  }

  // Leaves as few unknown as it can. True if that is none.
  bool match(const Vocabulary& vocabulary) {
    std::array<std::size_t, kMostWords + 1> unknownFrom{};
    for (std::size_t first = count_; first-- > 0;) {
      const bool isFree = needsNoSpelling(first);
      known_[first] = isFree ? 1 : 0;
      unknownFrom[first] = unknownFrom[first + 1] + (isFree ? 0 : 1);
      for (std::size_t end = count_; end > first && unknownFrom[first] > 0; --end) {
        if (unknownFrom[end] < unknownFrom[first] &&
            hasInAnyNumber(vocabulary, {words_[first].begin(), words_[end - 1].end()})) {
          known_[first] = end - first;
          unknownFrom[first] = unknownFrom[end];
        }
      }
    }
    return unknownFrom[0] == 0;
  }

  // One placeholder stands for unknown words in a row, with the digits that cling to them.
  void appendTo(std::string& kept) const {
    const char* copied = name_.begin();
    for (std::size_t at = 0; at < count_;) {
      if (known_[at] > 0) {
        at += known_[at];
        continue;
      }
      kept.append(copied, words_[at].begin()).append(route::kName);
      do {
        copied = words_[at++].end();
      } while (at < count_ &&
               (known_[at] == 0 || (words_[at].begin() == copied && route::isDigit(*copied))));
    }
    kept.append(copied, name_.end());
  }

 private:
  static constexpr std::size_t kMostWords = 24;

  // Numbers have had their placeholders, and a letter by itself is a made-up alias, as in t0.
  bool needsNoSpelling(std::size_t index) const {
    const std::string_view word = words_[index];
    const bool touchesLetter = (word.begin() != name_.begin() && isNameLetter(word.begin()[-1])) ||
                               (word.end() != name_.end() && isNameLetter(*word.end()));
    return std::ranges::all_of(word, route::isDigit) || (word.size() == 1 && !touchesLetter);
  }

  std::string_view name_;
  std::array<std::string_view, kMostWords> words_;
  std::array<std::size_t, kMostWords> known_{};  // how many words from this one on are a known name
  std::size_t count_ = 0;
};

// Up to its closing bracket, or nothing.
std::string_view ipv6AddressAt(std::string_view text) {
  const std::string_view address = text.substr(0, text.find_first_not_of("0123456789abcdef:."));
  return text.substr(address.size()).starts_with(']') && address.find(':') != address.npos ? address
                                                                                           : "";
}

bool isPrivateAddress(std::string_view address) {
  if (address.find(':') != address.npos) {
    return address == "::1" || address.starts_with("fc") || address.starts_with("fd") ||
           address.starts_with("fe80:");
  }
  std::array<unsigned, 2> parts{};
  for (unsigned& part : parts) {
    const std::string_view digits = route::takeUntil(address, '.');
    std::from_chars(digits.begin(), digits.end(), part);
  }
  const auto [first, second] = parts;
  return first == 0 || first == 10 || first == 127 || (first == 100 && second / 64 == 1) ||
         (first == 169 && second == 254) || (first == 172 && second / 16 == 1) ||
         (first == 192 && second == 168);
}

// The same in every build, so that a fleet agrees on a host's mark.
std::uint64_t steadyDigestOf(std::string_view text) {
  std::uint64_t digest = 0;
  for (const char c : text) {
    digest = digestOfWords({digest, static_cast<unsigned char>(c)});
  }
  return digest;
}

}  // namespace

void SpeltNames::learnCommonWords() {
  if (!std::exchange(knowsCommonWords_, true)) {
    vocabulary_.learn(kWordsOfSql);
    vocabulary_.learn(kWordsOfServers);
  }
}

std::string SpeltNames::ofStatement(std::string_view shape) {
  learnCommonWords();
  std::string kept;
  appendNames(shape, kept);
  return kept;
}

void SpeltNames::appendNames(std::string_view text, std::string& kept) {
  constexpr std::string_view kEllipsis = "…";
  while (!text.empty()) {
    std::string_view part = nameAt(text);
    if (part.empty() || part == kEllipsis) {
      part = text.substr(0, std::max({route::placeholderAt(text).size(), part.size(), 1UL}));
      kept += part;
    } else {
      appendName(part, kept);
    }
    text.remove_prefix(part.size());
  }
}

void SpeltNames::appendName(std::string_view name, std::string& kept) {
  if (vocabulary_.has(name)) {
    kept += name;
    return;
  }
  WordsOfName words(name);
  vocabulary_.readFor(name, [&] { return words.match(vocabulary_); });
  words.appendTo(kept);
}

std::string SpeltNames::ofServer(std::string_view server) {
  learnCommonWords();
  std::string kept;
  while (!server.empty()) {
    const std::string_view address =
        kept.ends_with('[') ? ipv6AddressAt(server) : ipv4AddressAt(server);
    std::string_view part = address.empty() ? nameAt(server) : address;
    const std::string_view rest = server.substr(part.size());
    const bool isPortOrCount = (kept.ends_with(':') || kept.ends_with(" and ")) &&
                               std::ranges::all_of(part, route::isDigit);
    const bool isCountry = part.size() == 2 && kept.ends_with('.') && !rest.starts_with('.');
    if (!address.empty()) {
      appendAddress(address, kept);
    } else if (part.empty() || isPortOrCount || isCountry) {
      part = server.substr(0, std::max(part.size(), 1UL));
      kept += part;
    } else {
      appendLabel(part, kept);
    }
    server.remove_prefix(part.size());
  }
  return kept;
}

// Six bits mostly tell two hosts apart, and leave many names for each mark.
std::string SpeltNames::ofMarkedServer(std::string_view server) {
  constexpr int kMostMarks = 8;
  std::string kept = ofServer(server);
  // A file is as often temporary, and two runs of a program would not compare.
  if (kept == server || server.find('/') != server.npos) {
    return kept;
  }
  const std::uint64_t digest = steadyDigestOf(kept);
  auto* alike = std::ranges::find(alike_, digest, &Alike::digest);
  if (alike == alike_.end()) {
    alike =
        std::ranges::min_element(alike_, {}, [](Alike each) { return std::popcount(each.marks); });
    *alike = {digest};
  }
  const std::uint64_t mark = steadyDigestOf(server) >> 58;
  alike->marks |= std::uint64_t{1} << mark;
  return std::popcount(alike->marks) > kMostMarks ? kept : kept + "#" + std::to_string(mark);
}

// One that is spelt out whole keeps its numbers, as in db-2-replica.
void SpeltNames::appendLabel(std::string_view label, std::string& kept) {
  const SqlName withoutIds(label, false);
  if (withoutIds.text() != label) {
    vocabulary_.readFor(label, [&] { return vocabulary_.has(label); });
  }
  appendNames(vocabulary_.has(label) ? label : withoutIds.text(), kept);
}

void SpeltNames::appendAddress(std::string_view address, std::string& kept) {
  const auto isKnown = [&] {
    bool isSpelt = true;
    for (std::string_view groups = address; isSpelt && !groups.empty();) {
      const std::string_view group = route::takeUntil(groups, ':');
      isSpelt = group.empty() || vocabulary_.has(group);
    }
    return isSpelt || isPrivateAddress(address);
  };
  vocabulary_.readFor(address, isKnown);
  kept += isKnown() ? address : kAddress;
}

}  // namespace hotframe::agent
