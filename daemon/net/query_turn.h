// Keeps long queries from taking every thread, since a query has no time limit.
//
// Two queries may run for over ten seconds, and two more for over three minutes. If another gets
// that far, it is stopped, which frees its thread and its memory. It starts again when a place is
// free. So a query waits only for others that are about as long.
#pragma once

#include <array>
#include <chrono>
#include <mutex>

namespace hotframe {

struct QueryPlaces {
  static constexpr int kOfEachKind = 2;
  // From when on a query needs each kind.
  static constexpr std::array<std::chrono::seconds, 2> kAfter{std::chrono::seconds(10),
                                                              std::chrono::seconds(180)};

  std::mutex mutex;  // for the turns too
  std::array<int, kAfter.size()> taken{};
};

// Any thread may call it.
class QueryTurn {
 public:
  using Clock = std::chrono::steady_clock;

  explicit QueryTurn(QueryPlaces& places) : places_(places) {}
  QueryTurn(const QueryTurn&) = delete;
  ~QueryTurn();

  void begin(Clock::time_point now);
  // Once it has said no, the query is postponed.
  bool mayGoOn(Clock::time_point now);
  // The query cannot be begun again from here on, and so needs no place. False if it is postponed.
  bool pin();
  bool isPostponed();
  // True if a postponed query now has its place.
  bool resume();

 private:
  bool moveUp();
  void leave();

  QueryPlaces& places_;
  Clock::time_point start_;
  std::size_t next_ = 0;   // kind of place
  bool hasPlace_ = false;  // of the kind before
  bool isPostponed_ = false;
};

}  // namespace hotframe
