#include "agent/php/servers/strands.h"

#include "agent/php/request_life.h"

// After PHP's own headers.
#include <zend_exceptions.h>

namespace hotframe::php {

using agent::Sampler;

Strands::Span& Strands::spanOf(const Strand& strand) noexcept {
  for (Span* span : {strand.span.get(), strand.parentsSpan.get(), scriptsRequest_.get()}) {
    if (span != nullptr && !span->hasEnded) {
      return *span;
    }
  }
  return script_;
}

void Strands::noteLabels() {
  if (const Sampler* sampler = currentThread().sampler(); sampler != nullptr && !labelsAreNoted_) {
    current_.labels = {sampler->work().labels, sampler->spanNumber()};
    labelsAreNoted_ = true;
  }
}

// The engine's marks name frames, and another strand's frames may come to lie in the same place.
void Strands::leave(const void* key) noexcept {
  RequestLife::guarded([&] {
    RequestLife& life = currentThread();
    life.takeSamples();
    noteLabels();
    EngineWork& work = life.engineWork();
    const auto take = [](std::atomic<std::uintptr_t>& mark) {
      const std::uintptr_t frame = mark.load(std::memory_order_relaxed);
      mark.store(EngineWork::kNone, std::memory_order_relaxed);
      return frame;
    };
    current_.marks = {take(work.gc), take(work.compile), take(work.call), work.callTicket};
    if (current_.isScript) {
      scriptsChild_.labels = current_.labels;
    }
    left_[key] = current_;
  });
}

void Strands::enter(const void* key) noexcept {
  if (auto entry = left_.extract(key)) {
    current_ = std::move(entry.mapped());
    labelsAreNoted_ = true;
    EngineWork& work = currentThread().engineWork();
    work.gc.store(current_.marks.gc, std::memory_order_relaxed);
    work.compile.store(current_.marks.compile, std::memory_order_relaxed);
    work.callTicket.store(current_.marks.callTicket, std::memory_order_relaxed);
    work.call.store(current_.marks.call, std::memory_order_release);
  }
}

void Strands::discard(const void* key) noexcept {
  if (auto entry = left_.extract(key); entry && entry.mapped().ownsSpan) {
    end(*entry.mapped().span, Outcome::kKilled);
    follow();
  }
}

void Strands::spawn() noexcept {
  current_.isScript = false;
  current_.ownsSpan = false;
}

Sampler* Strands::setAside() noexcept {
  RequestLife& life = currentThread();
  Sampler* sampler = life.sampler();
  if (isResting_ || sampler == nullptr) {
    return isResting_ ? life.samplerForWaking() : nullptr;
  }
  sampler->setAside(running_->aside, life.result());
  running_->errors = std::exchange(life.errors(), {});
  return sampler;
}

Sampler* Strands::takeUp(Span& span, bool showsWait) {
  RequestLife& life = currentThread();
  if (&span == running_ && !isResting_) {
    return life.sampler();
  }
  Sampler* sampler = setAside();
  if (sampler != nullptr) {
    running_ = &span;
    isResting_ = false;
    life.errors() = span.errors;
    sampler->takeUp(span.aside, showsWait);
    life.memory().resume(*sampler);
  }
  return sampler;
}

void Strands::follow() noexcept {
  RequestLife::guarded([&] {
    if (Sampler* sampler = takeUp(spanOf(current_), true)) {
      if (std::exchange(labelsAreNoted_, false) && current_.labels.span == sampler->spanNumber()) {
        sampler->setLabels(current_.labels.set);
      }
    }
  });
}

void Strands::rest() noexcept {
  const Span& span = spanOf(current_);
  const Sampler* active = currentThread().sampler();
  if (&span == running_ && active != nullptr ? active->isRequest() : span.aside.isRequest) {
    follow();
  } else if (active != nullptr) {
    RequestLife::guarded([&] { noteLabels(); });
    setAside()->rest();
    isResting_ = true;
  }
}

Strands::Span* Strands::begin(const Sampler::WebRequest& request, const void* name) {
  release();
  auto span = std::make_shared<Span>();
  span->name = name != nullptr ? name : span.get();
  noteLabels();
  open_[span->name] = span;
  Sampler* sampler = setAside();
  if (sampler == nullptr) {
    open_.erase(span->name);
    return nullptr;
  }
  // A command that goes on to serve requests is only their start-up.
  const Sampler::Work& script = script_.aside.work;
  if (script.routeWasOffered && script.method.empty()) {
    sampler->leaveUncounted(script_.aside);
  }
  running_ = span.get();
  isResting_ = labelsAreNoted_ = false;
  current_.parentsSpan = std::exchange(current_.span, span);
  current_.parentsLabels = current_.labels;
  current_.ownsSpan = true;
  scriptsRequest_ = current_.isScript ? span : scriptsRequest_;
  sampler->beginBeside(script, current_.labels.set, request);
  currentThread().memory().resume(*sampler);
  return span.get();
}

Strands::Span* Strands::beginRequest(const Sampler::WebRequest& request,
                                     const void* name) noexcept {
  Span* span = nullptr;
  RequestLife::guarded([&] { span = begin(request, name); });
  return span;
}

void Strands::beginJob() noexcept {
  if (Span* earlier = ownSpan()) {
    earlier->awaitsAnswer = false;
  }
  beginRequest({});
}

void Strands::release() noexcept {
  if (std::exchange(current_.ownsSpan, false)) {
    const std::shared_ptr<Span> span =
        std::exchange(current_.span, std::move(current_.parentsSpan));
    scriptsRequest_ = current_.isScript ? nullptr : scriptsRequest_;
    span->isReleased = true;
    if (!span->awaitsAnswer) {
      end(*span);
    }
    current_.labels = std::move(current_.parentsLabels);
    labelsAreNoted_ = true;
  }
}

Strands::Span* Strands::find(const void* name) const noexcept {
  const auto entry = open_.find(name);
  return entry != open_.end() ? entry->second.get() : nullptr;
}

// The thread rests afterwards, since most spans are followed by a wait or by another.
void Strands::end(Span& span, Outcome outcome) noexcept {
  const auto entry =
      std::exchange(span.hasEnded, true) ? decltype(open_)::node_type() : open_.extract(span.name);
  RequestLife::guarded([&] {
    if (entry && &span != running_) {
      noteLabels();
    }
    Sampler* sampler = entry ? takeUp(span, false) : nullptr;
    if (sampler == nullptr) {
      return;
    }
    RequestLife& life = currentThread();
    Sampler::Result result = life.result();
    result.status = span.status != 0 ? span.status : result.status;
    result.outcome = result.outcome == Outcome::kOk ? outcome : result.outcome;
    if (const zend_object* thrown = EG(exception);
        thrown != nullptr && result.outcome == Outcome::kOk &&
        instanceof_function(thrown->ce, zend_ce_throwable)) {
      life.errors().blame(*sampler, *thrown);
      result.outcome = Outcome::kError;
    }
    sampler->end(result);
    life.errors() = {};
    isResting_ = true;
  });
  running_ = running_ == &span ? &script_ : running_;
}

Strands::Strand Strands::childOfCurrent() {
  noteLabels();
  Strand child = current_;
  child.isScript = child.ownsSpan = false;
  labelsAreNoted_ = false;
  return child;
}

void Strands::enqueue() noexcept {
  RequestLife::guarded([&] { queued_.push_back(childOfCurrent()); });
}

void Strands::dequeue() noexcept {
  if (!queued_.empty()) {
    current_ = std::move(queued_.front());
    queued_.pop_front();
    labelsAreNoted_ = true;
  }
}

void Strands::endCallback() noexcept {
  release();
  RequestLife::guarded([&] { current_ = scriptsChild_; });
  labelsAreNoted_ = true;
}

void Strands::stopScript() noexcept {
  if (running_ == &script_ && !isResting_ && open_.empty() && left_.empty() && queued_.empty()) {
    current_ = {};
    return;
  }
  // What was running has had its end, and the rest never will.
  if (running_ != &script_ && !isResting_) {
    currentThread().withSampler(
        [](Sampler& active) { currentThread().errors().stopRequest(active); });
    end(*running_);
  }
  while (!open_.empty()) {
    end(*open_.begin()->second, Outcome::kKilled);
  }
  scriptsRequest_.reset();
  current_ = {};
  follow();
  running_ = &script_;
  isResting_ = false;
  left_.clear();
  queued_.clear();
}

}  // namespace hotframe::php
