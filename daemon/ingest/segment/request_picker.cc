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

void RequestPicker::offer(const Context& context, Request request) {
  size_ += request.steps.size() + 1;
  if (keepsAll()) {
    roomForAll_ -= std::min(roomForAll_, roomFor(request));
    all_.push_back(std::move(request));
    return;
  }
  auto& picks = picks_[{windowOf(request.end()), std::string(context.uid()), context.service,
                        context.route, request.outcome()}];
  picks.push_back({request.wall, request.draw, std::move(request)});

  for (auto pick = picks.begin(); pick != picks.end();) {
    if (isDisplaced(*pick, picks)) {
      size_ -= pick->request ? pick->request->steps.size() + 1 : 0;
      pick = picks.erase(pick);
    } else {
      ++pick;
    }
  }
}

std::vector<Request> RequestPicker::withdraw(const std::function<bool(ContextId)>& isWanted) {
  std::vector<Request> requests;
  const auto withdrawn = [&](Request& request) {
    const bool wanted = isWanted(request.context);
    if (wanted) {
      size_ -= request.steps.size() + 1;
      requests.push_back(std::move(request));
    }
    return wanted;
  };
  std::erase_if(all_, [&](Request& request) {
    const std::size_t room = roomFor(request);
    const bool wanted = withdrawn(request);
    roomForAll_ += wanted && keepsAll() ? room : 0;
    return wanted;
  });
  for (auto& [key, picks] : picks_) {
    std::erase_if(picks, [&](Pick& pick) { return pick.request && withdrawn(*pick.request); });
  }
  return requests;
}

std::vector<Request> RequestPicker::take(Second now) {
  std::vector<Request> requests = std::exchange(all_, {});
  for (auto& [key, picks] : picks_) {
    for (auto& pick : picks) {
      if (auto request = std::exchange(pick.request, std::nullopt)) {
        requests.push_back(std::move(*request));
      }
    }
  }
  const auto window = windowOf(now);
  std::erase_if(picks_, [&](const auto& entry) { return std::get<0>(entry.first) < window; });
  size_ = 0;
  return requests;
}

}  // namespace hotframe
