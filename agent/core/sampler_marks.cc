// What a Sampler marks a span with: its ids, that it is to be kept, and that it is watched.
#include "agent/core/agent.h"
#include "agent/core/sampler.h"
#include "proto/cut_text.h"

namespace hotframe::agent {

void Sampler::resetMarks(const RequestIds& ids) {
  work_.requestId = cutText(ids.request, wire::kMaxValueBytes);
  work_.traceId = ids.trace;
  work_.spanId = ids.span;
  work_.marks = {};
}

void Sampler::setIds(const RequestIds& ids) {
  if (!ids.trace.empty() && work_.traceId.empty()) {
    setTrace(ids.trace, ids.span);
  }
  if (!ids.request.empty() && work_.requestId.empty()) {
    work_.requestId = cutText(ids.request, wire::kMaxValueBytes);
    const Instant now = Clock::now();
    earlier_.cpu += closeTurn(now);
    decideOnWatch(now);
    openTurn(now, now, isRequest());
  }
}

void Sampler::setTrace(std::string_view trace, std::string_view span) {
  work_.traceId = trace;
  work_.spanId = span;
  decideOnWatch(Clock::now());
  announceMarks();
}

void Sampler::keep() noexcept {
  work_.marks.keep = 1;
  announceMarks();
}

void Sampler::announceMarks() noexcept {
  pending_ |= bit(EventType::kMarks);
  putPending();
  agent_->ticker().setWatched(*thread_, isWatched());
}

bool Sampler::fitsWatch() const noexcept {
  const auto contains = [this](std::string_view text) {
    // Every path contains "/", so that one has to be all of it.
    return watch_.path == "/" ? text.substr(0, text.find('?')) == "/"
                              : text.find(watch_.path) != text.npos;
  };
  const std::string& service = work_.grouping.service;
  const Route& present = work_.route;
  return !present.name.empty() &&
         (watch_.service.empty() || service.empty() || watch_.service == service) &&
         (watch_.id.empty() || watch_.id == work_.requestId || watch_.id == work_.traceId) &&
         (watch_.route.empty() || (present.source == route::Source::kProgram
                                       ? watch_.route.ends_with(present.name)
                                       : contains(present.name) || contains(lastUri_)));
}

// A request that is watched when the watch ends stays so.
bool Sampler::decideOnWatch(Instant now) noexcept {
  agent_->collector().watchBoard().refresh(watch_, watchVersion_);
  if (now >= watch_.until || fitsWatch() == isWatched()) [[likely]] {
    return false;
  }
  work_.marks.watchInterval = isWatched() ? Nanos{} : agent_->ticker().watchInterval();
  return true;
}

// A process connects in its first request, so that one hears of a watch only after it has begun.
void Sampler::joinWatch() noexcept {
  if (agent_->collector().watchBoard().refresh(watch_, watchVersion_) &&
      Clock::now() - span_.time < std::chrono::seconds(1) && decideOnWatch(Clock::now())) {
    announceMarks();
  }
}

bool Sampler::watchesMemory() const noexcept {
  return isWatched() && agent_->ticker().watchInterval() == kWatchInterval;
}

}  // namespace hotframe::agent
