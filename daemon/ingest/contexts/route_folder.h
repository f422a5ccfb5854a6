// Learns which positions in one user's paths have many different values, such as slugs, and puts
// {name} there. A position is what has the same service and the same route before it.
//
// A position is folded after 32 values, or after 200 where programmers name things, as under /api.
// At the top level, values of one, two and more words are counted apart, so that a blog's slugs do
// not fold /about. A value is forgotten after a day without requests.
#pragma once

#include <array>
#include <string>
#include <unordered_map>

#include "daemon/ingest/contexts/usage.h"
#include "daemon/profile/units.h"
#include "proto/route_source.h"

namespace hotframe {

class RouteFolder {
 public:
  static constexpr std::size_t kMaxValues = 50'000;
  static constexpr std::size_t kMaxValuesOfAPosition = 1024;
  static constexpr std::chrono::hours kMemory{24};

  // Learns from the usage first. Folding a folded route again does no harm.
  std::string fold(std::string_view service, std::string_view route, route::Source source,
                   const Usage& usage, Second now);
  // To be called once an hour.
  void age(Second now);
  std::size_t size() const { return size_; }

 private:
  // Each is counted and folded apart from the others, so that neither slugs nor a scanner's guesses
  // take a site's pages with them.
  enum Kind : std::uint8_t { kPlain, kTwoWords, kManyWords, kScript, kNeverServed, kKinds };

  // What kind of position it is, going by the route before it.
  struct Rules {
    std::array<std::size_t, kKinds> mostValues;
    bool isTopLevel;
    // A value with this many requests and this share of the requests or the time keeps its name.
    double busyRequests;
    double busyShare;
  };

  struct Value {
    double requests = 0;
    double seconds = 0;
    Second lastUsed;
    Kind kind = kNeverServed;
    bool isBusy = false;
    bool isPage = false;  // was asked for again and again before its position was folded
  };

  struct Position {
    std::unordered_map<std::size_t, Value> values;  // by hash
    std::array<std::size_t, kKinds> counts{};
    std::array<bool, kKinds> isFolded{};
    double requests = 0;
    double seconds = 0;
    const Rules* rules = nullptr;
    std::uint64_t lastUse = 0;

    void learn(std::size_t hash, Kind kind, const Usage& usage, Second now);
    bool folds(std::size_t hash, Kind kind) const;
    void judge(Value& value) const;
    void recount();
  };

  static const Rules& rulesAfter(std::string_view before);
  void append(std::string_view service, std::string_view value, const Usage& usage, Second now,
              std::string& route);

  std::unordered_map<std::size_t, Position> positions_;  // by hash
  std::size_t size_ = 0;                                 // of all their values
  std::uint64_t uses_ = 0;
};

}  // namespace hotframe
