#include "agent/php/calls/operation.h"

#include "agent/php/request_life.h"

namespace hotframe::php {
namespace {

using agent::CallRecorder;

// The loop is found between this call of a span and the next.
constexpr unsigned kFewCalls = 3;

std::uint64_t mixed(std::initializer_list<std::uint64_t> words) {
  std::uint64_t digest = 0;
  for (const std::uint64_t word : words) {
    digest = (digest ^ word) * std::uint64_t{0x9e3779b97f4a7c15};
    digest ^= digest >> 29;
  }
  return digest;
}

std::uint64_t digestOfName(const zend_function& function) {
  const auto hashOf = [](zend_string* name) {
    return name != nullptr ? zend_string_hash_val(name) : 0;
  };
  const zend_class_entry* scope = function.common.scope;
  return mixed({hashOf(function.common.function_name), scope != nullptr ? hashOf(scope->name) : 0});
}

agent::FunctionId nameOfBuiltIn(agent::CallNames& names, const zend_function& function) {
  const auto name = [&] {
    const std::string_view type =
        function.common.scope != nullptr ? view(function.common.scope->name) : "";
    const std::string whole = std::string(type)
                                  .append(type.empty() ? "" : "::")
                                  .append(view(function.common.function_name));
    return agent::Frame{names.idOf({agent::FunctionKind::kInternal, whole, type}), 0};
  };
  // An extension's names stay where they are, so they need not be read.
  const std::uint64_t key =
      mixed({addressOf(function.common.function_name), addressOf(function.common.scope)});
  return names.frameOf(key, name).function;
}

// Another file's code may come to lie at the same address, so the key has its names too.
agent::Frame nameOfPlace(agent::CallNames& names, CodePlace place) {
  const zend_op_array& code = place.frame->func->op_array;
  const std::uintptr_t position = addressOf(place.position);
  const std::uint64_t key =
      mixed({position, opcodesOf(code).holds(position) ? place.position->lineno : 0,
             zend_string_hash_val(code.filename), digestOfName(*place.frame->func)});
  return names.frameOf(key, [&] {
    agent::NotedFrame noted = noteFrame(addressOf(place.frame), *place.frame);
    noted.position = position;
    auto& thread = static_cast<PhpThread&>(currentThread().sampler()->interpreter());
    return thread.nameLiveFrame(noted, names);
  });
}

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

CallSite Operation::siteOf(const CallSubject& subject) {
  CallRecorder* calls = recorder();
  return calls != nullptr ? calls->siteOf(subject) : CallSite{};
}

CallSite Operation::locate(const CallSubject& subject, bool toBeCounted) {
  CallRecorder* calls = recorder();
  if (calls == nullptr) {
    return {};
  }
  CallSite site = calls->siteOf(subject);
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
  const std::uint64_t key = mixed({stack.marker, stack.builtIn, stack.caller, stack.line});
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
