// How a Sampler's spans take turns. To the collector each turn is a span, with the number of the
// first, and only the last ends as a request.
#include <algorithm>
#include <utility>

#include "agent/core/agent.h"
#include "agent/core/sampler.h"

namespace hotframe::agent {
namespace {

// The rest is the same for all of a script's spans.
void swapSpans(Sampler::Work& one, Sampler::Work& other) noexcept {
  std::swap(one, other);
  std::swap(one.grouping, other.grouping);
  std::swap(one.script, other.script);
}

}  // namespace

void Sampler::setAside(Aside& aside, const Result& result) noexcept {
  const Instant now = Clock::now();
  earlier_.cpu += closeTurn(now);
  earlier_.peakMemory = std::max(earlier_.peakMemory, result.peakMemory);
  earlier_.memoryGrowth += result.memoryGrowth;
  ring::Head& head = thread_->memory().head;
  aside.isRequest = std::exchange(head.request, 0) != 0;
  head.requestsAside += aside.isRequest ? 1 : 0;
  if (std::exchange(aside.sampler, this) != this) {
    aside.work.grouping = work_.grouping;
    aside.work.script = work_.script;
  }
  aside.start = span_;
  aside.since = now;
  aside.earlier = earlier_;
  aside.inCalls = calls_ ? calls_->exchangeCounted({}) : Nanos{};
  swapSpans(aside.work, work_);
}

void Sampler::leaveUncounted(Aside& aside) noexcept {
  if (std::exchange(aside.isRequest, false) && aside.sampler == this) {
    --thread_->memory().head.requestsAside;
  }
}

void Sampler::rest() noexcept {
  thread_->becomeIdle(Clock::now());
  busy_ = false;
}

void Sampler::takeUp(Aside& aside, bool showsWait) {
  // After a fork the request is the parent's.
  if (aside.sampler != this) {
    resume(aside.work);
    return;
  }
  const Instant now = Clock::now();
  const bool isRequest = aside.isRequest;
  leaveUncounted(aside);
  swapSpans(aside.work, work_);
  earlier_ = aside.earlier;
  if (calls_) {
    calls_->exchangeCounted(aside.inCalls);
  }
  span_ = aside.start;
  showsWait = showsWait && isRequest;
  openTurn(now, showsWait ? aside.since : now, isRequest);
  if (showsWait) {
    putWait(aside.since, now);
  }
  getBusy(now);
}

// Its stack is still the one that it was set aside with.
void Sampler::putWait(Instant since, Instant now) noexcept {
  const Nanos interval = thread_->interval();
  const Nanos::rep ticks =
      interval > Nanos{}
          ? (now - since + std::chrono::floor<Nanos>(interval * chance_.fraction())) / interval
          : 0;
  if (ticks == 0) {
    return;
  }
  const auto alone = excludeReaders();
  if (alone) {
    liveFrames();
  }
  const Ticks wait{.first = since,
                   .weight = ticks * interval,
                   .request = span_.number,
                   .count = static_cast<std::uint32_t>(ticks),
                   .state = ThreadState::kBlocked,
                   .epoch = epoch_,
                   .clocks = {{}, now - since, 0}};
  if (!alone || !putPending() || !putSample(wait)) {
    thread_->loseTicks(LossCause::kBufferFull, wait.weight);
  }
}

}  // namespace hotframe::agent
