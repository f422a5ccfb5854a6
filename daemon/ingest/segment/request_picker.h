// Picks the requests whose timelines are worth keeping: in each route and window, the slowest so
// far and those with the lowest random draws. A store drops the ones that are displaced later.
// The others are passed on too, to be held briefly.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "daemon/os/counters.h"
#include "daemon/profile/profile.h"

namespace hotframe {

struct OfferedRequest {
  Request request;
  ContextId sent;  // its context before any limit
};

class RequestPicker {
 public:
  // These count a request as some steps beside its own.
  static constexpr std::size_t kMaxStepsOfAll = 2'000'000;
  static constexpr std::size_t kMaxBriefSteps = 1'000'000;  // in one segment
  static constexpr std::size_t kMaxBriefStepsOfUser = 400'000;

  explicit RequestPicker(Counters& counters) : counters_(counters) {}

  // Every request is picked, until they have that many steps together. None is held briefly.
  void keepAll() {
    roomForAll_ = kMaxStepsOfAll;
    holdsBriefly_ = false;
  }
  bool keepsAll() const { return roomForAll_ > 0; }

  void offer(const Context& context, OfferedRequest offered);

  // Takes back the requests of some contexts, so that they can be offered under others.
  std::vector<OfferedRequest> withdraw(const std::function<bool(ContextId)>& isWanted);

  // Those offered since the last call. The ones to be held briefly come last.
  std::vector<OfferedRequest> take(Second now);
  // How many steps the picked ones have, with one more for each request.
  std::size_t size() const { return size_; }

 private:
  struct Pick {
    Duration wall;
    std::uint32_t draw;
    std::optional<OfferedRequest> offered;  // until it is taken
  };

  void holdBriefly(const std::string& uid, OfferedRequest offered);

  Counters& counters_;
  // By window, uid, service, route and outcome.
  std::map<std::tuple<std::int64_t, std::string, std::string, std::string, Outcome>,
           std::vector<Pick>, std::less<>>
      picks_;
  std::vector<OfferedRequest> all_;  // that need not compete
  std::size_t roomForAll_ = 0;
  std::size_t size_ = 0;

  bool holdsBriefly_ = true;
  std::vector<OfferedRequest> brief_;
  std::size_t briefSteps_ = 0;
  std::map<std::string, std::size_t> briefStepsOfUsers_;
};

}  // namespace hotframe
