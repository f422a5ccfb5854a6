// The waits of event loops that are written in PHP, and the callbacks of Revolt, which Amp runs on.

#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"
#include "agent/php/servers/servers.h"

namespace hotframe::php {
namespace {

constexpr std::string_view kRevolt = R"(Revolt\EventLoop\Internal\AbstractDriver)";

bool isRevoltsWait(LiveFrame call) {
  return call.caller().className().starts_with(R"(Revolt\EventLoop\Driver\)");
}

bool isLoopsWait(LiveFrame call) {
  return (isRevoltsWait(call) || call.caller().className() == R"(Amp\Loop\NativeDriver)") &&
         isProfiled();
}

void beforeLoopWaits(LiveFrame call) noexcept {
  if (isLoopsWait(call)) {
    Strands& strands = currentThread().strands();
    // Its fiber lasts, whichever strand has started it.
    if (isRevoltsWait(call)) {
      strands.endCallback();
    }
    strands.rest();
  }
}

void afterLoopWaits(LiveFrame call, const zval* /*result*/) noexcept {
  if (isLoopsWait(call)) {
    currentThread().strands().follow();
  }
}

template <int kUse>
void watchLoopsWait(std::string_view builtIn) {
  lookBefore<beforeLoopWaits, kUse>(builtIn);
  lookAfter<afterLoopWaits, kUse>(builtIn);
}

bool isRevolts(LiveFrame call, std::string_view method) {
  return call.caller().is(kRevolt, method) && isProfiled();
}

void onEnqueue(LiveFrame call) noexcept {
  if (isRevolts(call, "queue")) {
    currentThread().strands().enqueue();
  }
}

// It looks at its queue after every callback.
void afterQueueCheck(LiveFrame call, const zval* isEmpty) noexcept {
  if (isRevolts(call, "invokeMicrotasks")) {
    Strands& strands = currentThread().strands();
    strands.endCallback();
    if (Z_TYPE_P(isEmpty) == IS_FALSE) {
      strands.dequeue();
    }
    strands.follow();
  }
}

}  // namespace

// Revolt's drivers only queue their callbacks while an extension's loop runs.
void watchEventLoops() noexcept {
  watchLoopsWait<1>("stream_select");
  watchLoopsWait<2>("usleep");
  watchLoopsWait<3>("evloop::run");
  watchLoopsWait<4>("eventbase::loop");
  watchLoopsWait<5>("uv_run");
  lookBefore<onEnqueue>("splqueue::enqueue");
  lookAfter<afterQueueCheck>("splqueue::isempty");
}

}  // namespace hotframe::php
