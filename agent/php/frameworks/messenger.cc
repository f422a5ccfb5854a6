// The messages that Symfony Messenger's worker handles. One starts when the bus rewinds its
// middleware, and has ended when the worker's loop next asks for the time.

#include <algorithm>
#include <span>

#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"

// After PHP's own headers.
#include <zend_exceptions.h>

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

bool clauseCatches(const zend_op* clause, const zend_object& exception) {
  for (; clause->opcode == ZEND_CATCH; clause = OP_JMP_ADDR(clause, clause->op2)) {
    zend_string* lowerCase = Z_STR_P(RT_CONSTANT(clause, clause->op1) + 1);
    const auto* type =
        static_cast<zend_class_entry*>(zend_hash_find_ptr(EG(class_table), lowerCase));
    if (type != nullptr && instanceof_function(exception.ce, type)) {
      return true;
    }
    if ((clause->extended_value & ZEND_LAST_CATCH) != 0) {
      break;
    }
  }
  return false;
}

bool catches(const zend_execute_data& frame, const zend_object& exception) {
  if (frame.func == nullptr || !ZEND_USER_CODE(frame.func->type)) {
    return false;
  }
  const zend_op_array& code = frame.func->op_array;
  const std::uintptr_t at = (addressOf(frame.opline) - addressOf(code.opcodes)) / sizeof(zend_op);
  return std::ranges::any_of(std::span(code.try_catch_array, code.last_try_catch),
                             [&](const zend_try_catch_element& block) {
                               return block.try_op <= at && at < block.catch_op &&
                                      clauseCatches(code.opcodes + block.catch_op, exception);
                             });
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

decltype(zend_throw_exception_hook) earlierThrowHook;

// A rethrow comes here again.
void onThrow(zend_object* exception) {
  Jobs& jobs = currentThread().jobs();
  if (exception != nullptr && jobs.isRunning(&kMessageWorker) && leavesTheBus(*exception)) {
    jobs.fail();
  }
  if (earlierThrowHook != nullptr) {
    earlierThrowHook(exception);
  }
}

}  // namespace

void watchMessenger() noexcept {
  lookBefore<onDispatch>("arrayiterator::rewind");
  lookBefore<onClock, 1>("microtime");
  lookBefore<onClock, 2>("datetimeimmutable::__construct");
  lookBefore<onFlush>("splobjectstorage::count");
  installHook(zend_throw_exception_hook, onThrow, earlierThrowHook);
}

void stopWatchingMessenger() noexcept {
  removeHook(zend_throw_exception_hook, onThrow, earlierThrowHook);
}

}  // namespace hotframe::php::symfony
