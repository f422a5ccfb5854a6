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

void RequestScan::addRequests(const std::vector<Request>& requests) {
  matcher_->useStacks(names_->stacks);
  importer_->forgetStacks();
  for (const auto& found : requests) {
    if (found.wall < threshold() || (search_.id && found.id != *search_.id) ||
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
