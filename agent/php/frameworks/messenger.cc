// The messages that Symfony Messenger's worker handles. One starts when the bus rewinds its
// middleware, and has ended when the worker's loop next asks for the time.

#include "agent/php/errors/catcher.h"
#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"

namespace hotframe::php::symfony {
namespace {

constexpr std::string_view kMessageWorker = R"(Symfony\Component\Messenger\Worker)";
constexpr std::string_view kBus = R"(Symfony\Component\Messenger\MessageBus)";
// Room for the buses and clocks that wrap others.
constexpr int kWrapperDepth = 6;

void onDispatch(LiveFrame call) noexcept {
  if (!call.caller().is(kBus, "dispatch")) {
    return;
  }
  const LiveFrame outer = call.caller().caller();
  const LiveFrame worker = outer.nearest(kMessageWorker, kWrapperDepth);
  Jobs& jobs = currentThread().jobs();
  // A handler may dispatch messages of its own.
  if (worker.method() == "handleMessage" && !outer.nearest(kBus, kWrapperDepth)) {
    if (const zend_object* message = worker.variable("envelope").property("message").object()) {
      jobs.begin(classNameOf(*message), &kMessageWorker);
    }
  }
  // Such as a batch that is flushed.
  jobs.wake();
}

void onClock(LiveFrame call) noexcept {
  Jobs& jobs = currentThread().jobs();
  jobs.wakeIfWorkerHasLeft();
  const LiveFrame worker = call.nearest(kMessageWorker, kWrapperDepth);
  if (worker.method() == "run") {
    if (jobs.isRunning(&kMessageWorker)) {
      jobs.end();
    }
    jobs.wait(worker);
  }
}

// The worker flushes by force when it stops.
void onFlush(LiveFrame call) noexcept {
  Jobs& jobs = currentThread().jobs();
  if (call.caller().is(kMessageWorker, "flush") && call.caller().variable("force").isTrue()) {
    if (jobs.isRunning(&kMessageWorker)) {
      jobs.end();
    }
    jobs.wake();
  }
}

// Whether nothing catches it inside the bus that the worker has called.
bool leavesTheBus(const zend_object& exception) {
  bool caught = false;
  bool leftABus = false;
  for (LiveFrame frame = LiveFrame::top(); frame && frame.className() != kMessageWorker;
       frame = frame.caller()) {
    caught = caught || catches(*frame.get(), exception);
    if (frame.is(kBus, "dispatch")) {
      leftABus = !caught;
    }
  }
  return leftABus;
}

}  // namespace

void watchMessenger() noexcept {
  lookBefore<onDispatch>("arrayiterator::rewind");
  lookBefore<onClock, 1>("microtime");
  lookBefore<onClock, 2>("datetimeimmutable::__construct");
  lookBefore<onFlush>("splobjectstorage::count");
}

// A rethrow comes here again.
void exceptionThrown(const zend_object& exception) noexcept {
  Jobs& jobs = currentThread().jobs();
  if (jobs.isRunning(&kMessageWorker) && leavesTheBus(exception)) {
    jobs.fail();
  }
}

}  // namespace hotframe::php::symfony
