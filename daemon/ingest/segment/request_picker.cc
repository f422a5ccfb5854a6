#include "daemon/ingest/segment/request_picker.h"

#include <algorithm>

namespace hotframe {
namespace {

std::int64_t windowOf(Second time) { return time.time_since_epoch() / kRequestWindow; }

std::size_t roomFor(const Request& request) {
  constexpr std::size_t kStepsLikeARequest = 8;
  return request.steps.size() + kStepsLikeARequest;
}

}  // namespace

void RequestPicker::offer(const Context& context, OfferedRequest offered) {
  const Request& request = offered.request;
  size_ += request.steps.size() + 1;
  if (keepsAll() || request.keeping == Keeping::kAlways) {
    roomForAll_ -= std::min(roomForAll_, roomFor(request));
    all_.push_back(std::move(offered));
    return;
  }
  const std::string uid(context.uid());
  auto& picks =
      picks_[{windowOf(request.end()), uid, context.service, context.route, request.outcome()}];
  picks.push_back({request.wall, request.draw, std::move(offered)});

  for (auto pick = picks.begin(); pick != picks.end();) {
    if (!isDisplaced(*pick, picks)) {
      ++pick;
      continue;
    }
    if (auto& displaced = pick->offered) {
      size_ -= displaced->request.steps.size() + 1;
      holdBriefly(uid, *std::move(displaced));
    }
    pick = picks.erase(pick);
  }
}

void RequestPicker::holdBriefly(const std::string& uid, OfferedRequest offered) {
  if (!holdsBriefly_) {
    return;
  }
  // With long ids a segment must still be small enough for a central daemon.
  constexpr std::size_t kBytesLikeAStep = 16;
  const std::size_t room = roomFor(offered.request) + offered.request.id.size() / kBytesLikeAStep;
  std::size_t& usersSteps = briefStepsOfUsers_[uid];
  if (briefSteps_ + room > kMaxBriefSteps || usersSteps + room > kMaxBriefStepsOfUser) {
    ++counters_.requestsNotHeld;
    return;
  }
  briefSteps_ += room;
  usersSteps += room;
  brief_.push_back(std::move(offered));
}

std::vector<OfferedRequest> RequestPicker::withdraw(
    const std::function<bool(ContextId)>& isWanted) {
  std::vector<OfferedRequest> requests;
  const auto withdrawn = [&](OfferedRequest& offered, bool isPicked) {
    const bool wanted = isWanted(offered.request.context);
    if (wanted) {
      size_ -= isPicked ? offered.request.steps.size() + 1 : 0;
      requests.push_back(std::move(offered));
    }
    return wanted;
  };
  std::erase_if(all_, [&](OfferedRequest& offered) {
    const std::size_t room = roomFor(offered.request);
    const bool wanted = withdrawn(offered, true);
    roomForAll_ += wanted && keepsAll() ? room : 0;
    return wanted;
  });
  for (auto& [key, picks] : picks_) {
    std::erase_if(picks,
                  [&](Pick& pick) { return pick.offered && withdrawn(*pick.offered, true); });
  }
  std::erase_if(brief_, [&](OfferedRequest& offered) { return withdrawn(offered, false); });
  // Nothing more comes for this segment, and these have had their room.
  briefSteps_ = 0;
  briefStepsOfUsers_.clear();
  return requests;
}

std::vector<OfferedRequest> RequestPicker::take(Second now) {
  std::vector<OfferedRequest> requests = std::exchange(all_, {});
  for (auto& [key, picks] : picks_) {
    for (auto& pick : picks) {
      if (auto offered = std::exchange(pick.offered, std::nullopt)) {
        requests.push_back(std::move(*offered));
      }
    }
  }
  requests.reserve(requests.size() + brief_.size());
  for (auto& offered : std::exchange(brief_, {})) {
    requests.emplace_back(std::move(offered)).request.keeping = Keeping::kBriefly;
  }
  const auto window = windowOf(now);
  std::erase_if(picks_, [&](const auto& entry) { return std::get<0>(entry.first) < window; });
  size_ = briefSteps_ = 0;
  briefStepsOfUsers_.clear();
  return requests;
}

}  // namespace hotframe
