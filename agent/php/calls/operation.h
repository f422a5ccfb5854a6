// Some work of an extension that a driver watches, and the ways to run it. The work runs exactly
// once: if the driver does not run it, it runs after the driver has returned.
#pragma once

#include <cerrno>

#include "agent/php/calls/call_state.h"
#include "agent/php/error_log.h"

namespace hotframe::php {

using agent::CallSite;
using agent::CallSubject;

class Operation {
 public:
  template <typename Self, typename Watcher>
  static void watch(Self& operation, const Watcher& watcher) {
    try {
      watcher(operation);
    } catch (const std::exception& error) {
      logOnce(error.what());
    }
    operation.finish();
  }

  CallState& state() const noexcept { return state_; }
  // A reference lasts until the next one is asked for, or the work runs.
  Handle& handleOf(const zend_object* object) const {
    return state_.handles[object != nullptr ? object->handle : 0];
  }
  // For an object that has just been made, or connected again.
  Handle& newHandle(const zend_object* object) const;

  // With the built-in function and the application's frame. A site that is to be counted is also
  // checked for being in a loop.
  CallSite locate(const CallSubject& subject, bool toBeCounted = true);
  // Only the marker.
  CallSite siteOf(const CallSubject& subject) const;
  // Null while the thread is not sampled, as when a worker waits for a job.
  static agent::CallRecorder* recorder();

  // Each of these runs the work.
  void pass() noexcept;
  // Samples show the marker meanwhile.
  void passAs(agent::FunctionId marker);
  // It is timed as a call from that site, or with `calls` 0 as the rest of one, but not yet added.
  agent::CallAmount run(const CallSite& site, std::uint32_t calls = 1);
  CallSite count(const CallSubject& subject, agent::Nanos prepared = {});
  // The time that it took. It counts as a call only if it fails.
  agent::Nanos prepare(const CallSubject& subject);
  // The rest of an earlier call, such as its rows.
  void resume(CallSite site);

  static void add(const CallSite& site, const agent::CallAmount& amount);

  // Afterwards.
  bool threw() const noexcept { return bailedOut_ || EG(exception) != nullptr; }
  bool failed() const noexcept {
    return threw() || (result_ != nullptr && Z_TYPE_P(result_) == IS_FALSE);
  }

 protected:
  // `frame` is the innermost, or null while PHP runs no code.
  Operation(CallState& state, zend_execute_data* frame, zval* result = nullptr) noexcept
      : state_(state), frame_(frame), result_(result) {}
  ~Operation() = default;

  zend_execute_data* frame() const noexcept { return frame_; }
  zval* returned() const noexcept { return result_; }
  bool bailedOut() const noexcept { return bailedOut_; }

 private:
  virtual void perform() = 0;

  void findLoop(agent::CallRecorder& calls, const CallSite& site, const zend_execute_data& caller,
                bool isFirstLook);
  // It may leave by PHP's bailout.
  void finish();

  CallState& state_;
  zend_execute_data* const frame_;
  zval* const result_;  // a built-in function's
  int errno_ = errno;   // the program's
  bool hasRun_ = false;
  bool bailedOut_ = false;
};

// For work that is not a built-in function, such as a step of a foreach.
template <typename Work, typename Watcher>
void watchWork(const Work& work, const Watcher& watcher) {
  struct Watched final : Operation {
    Watched(CallState& state, const Work& wanted)
        : Operation(state, EG(current_execute_data)), work(wanted) {}
    void perform() override { work(); }
    const Work& work;
  };
  if (CallState* state = callState()) {
    Watched watched(*state, work);
    Operation::watch(watched, watcher);
  } else {
    work();
  }
}

}  // namespace hotframe::php
