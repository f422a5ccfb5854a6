#include "daemon/store/scan/request_scan.h"

#include <algorithm>

namespace hotframe {

void RequestScan::add(const Profile& profile) {
  useNames(profile.dictionary);
  addRequests(profile.records.requests);
}

void RequestScan::useNames(const Dictionary& names) {
  names_ = &names;
  matcher_.emplace(search_.selector, names);
  importer_.emplace(names, interner_);
}

Duration RequestScan::threshold() const {
  return requests_.size() < search_.limit ? search_.slowerThan
         : requests_.empty()              ? Duration::max()
                                          : requests_.front().wall;
}

// A store has a kept request among its recent ones too.
bool RequestScan::fitsId(const Request& request) const {
  if (!search_.id) {
    return !request.isBrief();
  }
  const auto fits = [&](const std::string& id) {
    return search_.idIsPrefix ? id.starts_with(*search_.id) : id == *search_.id;
  };
  return (fits(request.id) || fits(request.traceId)) &&
         search_.draw.value_or(request.draw) == request.draw &&
         std::ranges::none_of(requests_, [&](const Request& had) { return isSame(had, request); });
}

void RequestScan::addRequests(const std::vector<Request>& requests) {
  matcher_->useStacks(names_->stacks);
  importer_->forgetStacks();
  for (const auto& found : requests) {
    if (found.wall < threshold() || !fitsId(found) ||
        found.outcome() != search_.outcome.value_or(found.outcome()) ||
        found.status < search_.statuses.first || found.status > search_.statuses.second ||
        !matcher_->matches(found)) {
      continue;
    }
    auto& request = requests_.emplace_back(found);
    if (!search_.timelines) {
      request.dropTimeline();
    }
    request.context = (*importer_)(request.context);
    importer_->rewrite(request.steps);
    steps_ += request.steps.size();
    std::push_heap(requests_.begin(), requests_.end(), isSlower);
    if (requests_.size() > search_.limit) {
      std::pop_heap(requests_.begin(), requests_.end(), isSlower);
      steps_ -= requests_.back().steps.size();
      requests_.pop_back();
    }
  }
  requireMemory(interner_.bytes() + requests_.size() * 2 * sizeof(Request) + steps_ * sizeof(Step),
                maxBytes_);
}

Selection RequestScan::finish() {
  std::sort_heap(requests_.begin(), requests_.end(), isSlower);
  return {{interner_.take(), {.requests = std::move(requests_)}}, partial_};
}

}  // namespace hotframe
