// Picks the requests whose timelines are worth keeping: in each route and window, the slowest so
// far and those with the lowest random draws. A store drops the ones that are displaced later.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "daemon/profile/profile.h"

namespace hotframe {

class RequestPicker {
 public:
  static constexpr std::size_t kMaxStepsOfAll = 2'000'000;

  // Every request is picked, until they have that many steps together.
  void keepAll() { roomForAll_ = kMaxStepsOfAll; }
  bool keepsAll() const { return roomForAll_ > 0; }

  void offer(const Context& context, Request request);

  // Takes back the picked requests of some contexts, so that they can be offered under others.
  std::vector<Request> withdraw(const std::function<bool(ContextId)>& isWanted);

  // Those picked since the last call and not displaced since.
  std::vector<Request> take(Second now);
  // How many steps they have, with one more for each request.
  std::size_t size() const { return size_; }

 private:
  struct Pick {
    Duration wall;
    std::uint32_t draw;
    std::optional<Request> request;  // until it is taken
  };

  // By window, uid, service, route and outcome.
  std::map<std::tuple<std::int64_t, std::string, std::string, std::string, Outcome>,
           std::vector<Pick>, std::less<>>
      picks_;
  std::vector<Request> all_;
  std::size_t roomForAll_ = 0;
  std::size_t size_ = 0;
};

}  // namespace hotframe
