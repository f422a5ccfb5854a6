#include "agent/php/calls/operation.h"

#include "agent/php/calls/place_names.h"
#include "agent/php/request_life.h"

namespace hotframe::php {
namespace {

using agent::CallRecorder;

// The loop is found between this call of a span and the next.
constexpr unsigned kFewCalls = 3;

bool isCalledUnder(const zend_execute_data* frame, std::uintptr_t outer) {
  while (frame != nullptr && addressOf(frame) != outer) {
    frame = frame->prev_execute_data;
  }
  return frame != nullptr;
}

}  // namespace

Handle& Operation::newHandle(const zend_object* object) const {
  Handle& handle = handleOf(object);
  handle.target.clear();
  handle.text.clear();
  handle.url = {};
  handle.method.clear();
  handle.last = {};
  handle.prepared = {};
  handle.detail = 0;
  return handle;
}

CallRecorder* Operation::recorder() {
  agent::Sampler* sampler = currentThread().sampler();
  return sampler != nullptr ? &sampler->calls() : nullptr;
}

CallSite Operation::siteOf(const CallSubject& subject) const {
  CallRecorder* calls = recorder();
  return calls != nullptr ? calls->siteOf(subject, &state_.names) : CallSite{};
}

CallSite Operation::locate(const CallSubject& subject, bool toBeCounted) {
  CallRecorder* calls = recorder();
  if (calls == nullptr) {
    return {};
  }
  CallSite site = calls->siteOf(subject, &state_.names);
  if (frame_ == nullptr || frame_->func == nullptr || runsUserCode(*frame_)) {
    return site;
  }
  site.stack.builtIn = static_cast<std::uint16_t>(nameOfBuiltIn(calls->names(), *frame_->func));
  if (const zend_execute_data* caller = state_.ownCode.from(frame_)) {
    const agent::Frame named = nameOfPlace(calls->names(), {caller, caller->opline});
    site.stack.caller = static_cast<std::uint16_t>(named.function);
    site.stack.line = named.line;
    if (const unsigned ordinal = toBeCounted ? calls->ordinalAt(site) : 0;
        ordinal == kFewCalls || ordinal == kFewCalls + 1) {
      findLoop(*calls, site, *caller, ordinal == kFewCalls);
    }
  }
  return site;
}

void Operation::findLoop(CallRecorder& calls, const CallSite& site, const zend_execute_data& caller,
                         bool isFirstLook) {
  const ring::CallStack& stack = site.stack;
  const std::uint64_t key = digestOfWords({stack.marker, stack.builtIn, stack.caller, stack.line});
  if (isFirstLook) {
    state_.loops.remember(key, caller, state_.ownCode);
  } else if (const auto loop = state_.loops.find(key, caller, state_.ownCode)) {
    const agent::Frame named = nameOfPlace(calls.names(), *loop);
    if (named.function != agent::FunctionId::kNone) {
      calls.addLoop(site, named);
    }
  }
}

// A bailout must not jump over the driver's frames, which have destructors and a call to count.
void Operation::pass() noexcept {
  hasRun_ = true;
  errno = errno_;
  zend_try { perform(); }
  zend_catch { bailedOut_ = true; }
  zend_end_try();
  errno_ = errno;
}

void Operation::passAs(agent::FunctionId marker) {
  CallRecorder* calls = recorder();
  if (calls == nullptr || marker == agent::FunctionId::kNone) {
    pass();
    return;
  }
  EngineWork& work = currentThread().engineWork();
  const std::uintptr_t outer = work.call.load(std::memory_order_relaxed);
  const std::uint32_t outerTicket = work.callTicket.load(std::memory_order_relaxed);
  work.callTicket.store(calls->names().ticketOf(marker), std::memory_order_relaxed);
  work.call.store(addressOf(frame_), std::memory_order_release);
  pass();
  work.call.store(EngineWork::kNone, std::memory_order_relaxed);
  // It may also be that of another fiber, and have ended since.
  if (outer != EngineWork::kNone && !bailedOut_ && isCalledUnder(frame_, outer)) {
    work.callTicket.store(outerTicket, std::memory_order_relaxed);
    work.call.store(outer, std::memory_order_release);
  }
}

agent::CallAmount Operation::run(const CallSite& site, std::uint32_t calls) {
  CallRecorder* before = recorder();
  if (before == nullptr || site.stack.marker == 0) {
    pass();
    return {};
  }
  const CallRecorder::Timing timing = before->start(site, calls);
  passAs(before->isValid(site) ? site.sampled : agent::FunctionId::kNone);
  // A callback may have forked, and then the call is the parent's.
  return recorder() == before
             ? agent::CallAmount{timing.start, before->stop(timing), calls, failed()}
             : agent::CallAmount{};
}

void Operation::add(const CallSite& site, const agent::CallAmount& amount) {
  if (CallRecorder* calls = recorder();
      calls != nullptr && site.stack.marker != 0 && amount.first != agent::Instant{}) {
    calls->add(site, amount);
  }
}

CallSite Operation::count(const CallSubject& subject, agent::Nanos prepared) {
  const CallSite site = locate(subject);
  agent::CallAmount amount = run(site);
  amount.time += prepared;
  add(site, amount);
  return site;
}

agent::Nanos Operation::prepare(const CallSubject& subject) {
  const CallSite site = locate(subject, false);
  const agent::CallAmount amount = run(site);
  if (amount.failed) {
    add(site, amount);
  }
  return amount.time;
}

void Operation::resume(CallSite site) {
  agent::CallAmount amount = run(site, 0);
  amount.failed = threw();
  add(site, amount);
}

void Operation::finish() {
  errno = errno_;
  if (bailedOut_) {
    zend_bailout();
  }
  if (!hasRun_) {
    perform();
  }
}

}  // namespace hotframe::php
