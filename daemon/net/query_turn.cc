#include "daemon/net/query_turn.h"

#include <utility>

namespace hotframe {

QueryTurn::~QueryTurn() {
  const std::lock_guard lock(places_.mutex);
  leave();
}

void QueryTurn::begin(Clock::time_point now) {
  const std::lock_guard lock(places_.mutex);
  start_ = now;
}

bool QueryTurn::mayGoOn(Clock::time_point now) {
  const std::lock_guard lock(places_.mutex);
  if (!isPostponed_ && next_ < QueryPlaces::kAfter.size() &&
      now - start_ >= QueryPlaces::kAfter.at(next_)) {
    isPostponed_ = !moveUp();
  }
  return !isPostponed_;
}

bool QueryTurn::pin() {
  const std::lock_guard lock(places_.mutex);
  if (!isPostponed_) {
    leave();
    next_ = QueryPlaces::kAfter.size();
  }
  return !isPostponed_;
}

bool QueryTurn::isPostponed() {
  const std::lock_guard lock(places_.mutex);
  return isPostponed_;
}

bool QueryTurn::resume() {
  const std::lock_guard lock(places_.mutex);
  isPostponed_ = !moveUp();
  return !isPostponed_;
}

bool QueryTurn::moveUp() {
  leave();
  auto& taken = places_.taken.at(next_);
  hasPlace_ = taken < QueryPlaces::kOfEachKind;
  if (hasPlace_) {
    ++taken;
    ++next_;
  }
  return hasPlace_;
}

void QueryTurn::leave() {
  if (std::exchange(hasPlace_, false)) {
    --places_.taken.at(next_ - 1);
  }
}

}  // namespace hotframe
