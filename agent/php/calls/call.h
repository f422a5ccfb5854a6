// One call of a built-in function that a driver watches: its arguments, and the ways to run it. The
// function runs exactly once: if the driver does not run it, it runs after the driver has returned.
#pragma once

#include <cerrno>

#include "agent/php/calls/call_state.h"

namespace hotframe::php {

using agent::CallKind;
using agent::CallSite;
using agent::CallSubject;

inline constexpr std::string_view kConnect = "[connect]";

class Call {
 public:
  Call(CallState& state, zif_handler plain, std::string_view label, zend_execute_data& frame,
       zval& result) noexcept;

  CallState& state() const noexcept { return state_; }
  // What the driver gave with its hook.
  std::string_view label() const noexcept { return label_; }

  // $this, or else an extension's object that comes first, as in mysqli_query($link, $sql). Null if
  // there is neither. The arguments are those that follow it.
  zend_object* receiver() const noexcept { return receiver_; }
  std::uint32_t argumentCount() const noexcept { return ZEND_CALL_NUM_ARGS(&frame_) - first_; }
  // Undefined if it is missing. The function converts its arguments in place.
  const zval& argument(std::uint32_t index) const noexcept;
  // Empty or 0 for another type.
  std::string_view text(std::uint32_t index) const noexcept { return textOf(argument(index)); }
  zend_long number(std::uint32_t index) const noexcept { return numberOf(argument(index)); }
  static std::string_view textOf(const zval& value) noexcept;
  static zend_long numberOf(const zval& value) noexcept;

  // A reference lasts until the next one is asked for, or the function runs.
  Handle& handleOf(const zend_object* object) const {
    return state_.handles[object != nullptr ? object->handle : 0];
  }
  Handle& handle() const { return handleOf(receiver_); }
  // For an object that has just been made, or connected again.
  Handle& newHandle(const zend_object* object) const;

  // With the built-in function and the application's frame. A site that is to be counted is also
  // checked for being in a loop.
  CallSite locate(const CallSubject& subject, bool toBeCounted = true);
  // Only the marker.
  CallSite siteOf(const CallSubject& subject);
  // Null while the thread is not sampled, as when a worker waits for a job.
  static agent::CallRecorder* recorder();

  // Each of these runs the function.
  void pass() noexcept;
  // Samples show the marker meanwhile.
  void passAs(agent::FunctionId marker);
  // It is timed as a call from that site, or with `calls` 0 as the rest of one, but not yet added.
  agent::CallAmount run(const CallSite& site, std::uint32_t calls = 1);
  CallSite count(const CallSubject& subject, agent::Nanos prepared = {});
  // For the statement in the first argument.
  CallSite countStatement(agent::SqlDialect dialect, std::string_view target);
  // The time that it took. It counts as a call only if it fails.
  agent::Nanos prepare(const CallSubject& subject);
  // The rest of an earlier call, such as its rows.
  void resume(CallSite site);

  static void add(const CallSite& site, const agent::CallAmount& amount);

  // Afterwards. The result is undefined if the function did not return.
  const zval& result() const noexcept;
  zend_object* resultObject() const noexcept {
    return Z_TYPE(result()) == IS_OBJECT ? Z_OBJ(result()) : nullptr;
  }
  bool threw() const noexcept { return bailedOut_ || EG(exception) != nullptr; }
  bool failed() const noexcept { return threw() || Z_TYPE(result_) == IS_FALSE; }

  // When the driver is done. True if PHP's bailout has to go on.
  bool finish() const noexcept;
  bool hasRun() const noexcept { return hasRun_; }

 private:
  void findLoop(agent::CallRecorder& calls, const CallSite& site, const zend_execute_data& caller);

  CallState& state_;
  const zif_handler plain_;
  const std::string_view label_;
  zend_execute_data& frame_;
  zval& result_;
  zend_object* receiver_ = nullptr;
  std::uint32_t first_ = 0;
  int errno_ = errno;  // the program's
  bool hasRun_ = false;
  bool bailedOut_ = false;
};

}  // namespace hotframe::php
