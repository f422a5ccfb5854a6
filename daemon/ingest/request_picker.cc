#include "daemon/ingest/request_picker.h"

#include <algorithm>

namespace hotframe {
namespace {

std::int64_t windowOf(Second time) { return time.time_since_epoch() / kRequestWindow; }

}  // namespace

void RequestPicker::offer(const Context& context, Request request) {
  size_ += request.steps.size() + 1;
  if (keepsAll()) {
    constexpr std::size_t kStepsLikeARequest = 8;
    roomForAll_ -= std::min(roomForAll_, request.steps.size() + kStepsLikeARequest);
    all_.push_back(std::move(request));
    return;
  }
  auto& picks = picks_[{windowOf(request.end()), std::string(context.label("uid")), context.service,
                        context.route}];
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
