#include "agent/php/process_calls.h"

#include <sched.h>
#include <sys/stat.h>

#include <thread>
#include <utility>

#include "agent/php/request_life.h"

namespace hotframe::php {
namespace {

zif_handler plainFork;
zif_handler plainExec;
zif_handler plainUnshare;
zif_handler plainSignal;
zif_handler plainMask;

void ZEND_FASTCALL onFork(INTERNAL_FUNCTION_PARAMETERS) {
  plainFork(INTERNAL_FUNCTION_PARAM_PASSTHRU);
  currentThread().resume();
}

// An exec skips PHP's shutdown, and would take the last samples with it.
void ZEND_FASTCALL onExec(INTERNAL_FUNCTION_PARAMETERS) {
  currentThread().suspend();
  plainExec(INTERNAL_FUNCTION_PARAM_PASSTHRU);
  currentThread().resume();
}

// A thread that has been joined is still part of the process for a moment.
void waitUntilSingleThreaded() {
  constexpr nlink_t kLinksWithOneThread = 3;
  constexpr int kMostWaits = 200;
  struct stat threads {};
  for (int waits = 0; waits < kMostWaits && stat("/proc/self/task", &threads) == 0 &&
                      threads.st_nlink > kLinksWithOneThread;
       ++waits) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

// Only a process with one thread may enter a new user namespace.
void ZEND_FASTCALL onUnshare(INTERNAL_FUNCTION_PARAMETERS) {
  const zval* flags = ZEND_NUM_ARGS() == 1 ? ZEND_CALL_ARG(execute_data, 1) : nullptr;
  if (flags != nullptr && (Z_TYPE_P(flags) != IS_LONG || (Z_LVAL_P(flags) & CLONE_NEWUSER) != 0) &&
      currentThread().sampler() != nullptr) {
    currentThread().suspend();
    waitUntilSingleThreaded();
  }
  plainUnshare(INTERNAL_FUNCTION_PARAM_PASSTHRU);
  currentThread().resume();
}

// Anything but a plain number might become that signal.
bool mayNameCpuSignal(zval* signals) {
  ZVAL_DEREF(signals);
  if (Z_TYPE_P(signals) != IS_ARRAY) {
    return Z_TYPE_P(signals) != IS_LONG || Z_LVAL_P(signals) == agent::CpuTimer::kSignal;
  }
  zval* each = nullptr;
  ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(signals), each) {
    if (Z_TYPE_P(each) != IS_LONG || Z_LVAL_P(each) == agent::CpuTimer::kSignal) {
      return true;
    }
  }
  ZEND_HASH_FOREACH_END();
  return false;
}

// A program that handles or blocks the CPU timer's signal must never see one.
template <zif_handler& kPlain, std::uint32_t kArgument>
void ZEND_FASTCALL onSignalCall(INTERNAL_FUNCTION_PARAMETERS) {
  if (ZEND_NUM_ARGS() >= kArgument && mayNameCpuSignal(ZEND_CALL_ARG(execute_data, kArgument))) {
    currentThread().yieldCpuSignal();
  }
  kPlain(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

void wrap(std::string_view name, zif_handler ours, zif_handler& plain) {
  if (zend_internal_function* function = builtInFunction(name)) {
    plain = std::exchange(function->handler, ours);
  }
}

}  // namespace

void wrapProcessCalls() noexcept {
  wrap("pcntl_fork", onFork, plainFork);
  wrap("pcntl_exec", onExec, plainExec);
  wrap("pcntl_unshare", onUnshare, plainUnshare);
  wrap("pcntl_signal", onSignalCall<plainSignal, 1>, plainSignal);
  wrap("pcntl_sigprocmask", onSignalCall<plainMask, 2>, plainMask);
}

}  // namespace hotframe::php
