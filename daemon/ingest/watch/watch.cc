#include "daemon/ingest/watch/watch.h"

namespace hotframe {

Watch::Watch(std::uint64_t number, WatchOrder order)
    : number_(number),
      order_(std::move(order)),
      until_(std::chrono::steady_clock::now() + order_.length) {}

Duration Watch::timeLeft() const {
  return std::max<Duration>(until_ - std::chrono::steady_clock::now(), {});
}

void Watch::end() {
  isClosed_ = !isOn();
  until_ = std::min(until_, std::chrono::steady_clock::now());
}

bool Watch::isTaking() const {
  return !isClosed_ && std::chrono::steady_clock::now() < until_ + kPatience;
}

Time Watch::endOfOrder() const {
  return std::chrono::system_clock::now() + (until_ - std::chrono::steady_clock::now());
}

WatchProgress Watch::progress() const {
  return {number_,
          records_.requests.size(),
          order_.count,
          isTaking(),
          isFull(),
          coarse_,
          order_.selector,
          began_,
          isOn() ? std::nullopt : std::optional(endOfOrder())};
}

bool Watch::take(const Request& request, ContextId stored, bool wasSampledFinely,
                 const std::vector<Sample>& samples, const Dictionary& names) {
  const auto& selector = order_.selector;
  // There is no second request with that id to wait for.
  const bool fitsId = order_.id.empty() ? wasSampledFinely
                                        : order_.id == request.id || order_.id == request.traceId;
  if (!fitsId || request.start < began_ || request.start > endOfOrder() || !isTaking() ||
      !(selector.matches(names.contexts[request.context]) ||
        selector.matches(names.contexts[stored]))) {
    return false;
  }
  coarse_ += wasSampledFinely ? 0 : 1;
  Importer imported(names, names_);
  const auto onRoute = [&](ContextId id) {
    return names_.intern(names.contexts[id].withRoute(names.contexts[stored].route));
  };
  for (Sample sample : samples) {
    sample.context = onRoute(sample.context);
    sample.stack = imported(sample.stack);
    sample.opcode = imported(sample.opcode);
    records_.samples.push_back(sample);
  }
  Request& copy = records_.requests.emplace_back(request);
  copy.context = onRoute(request.context);
  imported.rewrite(copy.steps);
  records_.requestTotals.push_back(totalOf(copy));
  recordBytes_ += samples.size() * sizeof(Sample) + request.steps.size() * sizeof(Step);
  if (records_.requests.size() == order_.count || isFull()) {
    end();
    isClosed_ = true;
  }
  return true;
}

}  // namespace hotframe
