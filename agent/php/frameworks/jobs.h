// The commands and jobs that a framework runs on the command line, as spans, and its worker's waits
// for work as idle time. One script's, on PHP's thread.
#pragma once

#include <string_view>

#include "agent/php/frameworks/live_values.h"

namespace hotframe::php {

class Jobs {
 public:
  // Names the whole script. Its first command counts, and not those that this calls.
  void nameCommand(std::string_view name) noexcept;

  // `kind` stands for the framework, since a job of one may run another's worker.
  void begin(std::string_view name, const void* kind) noexcept;
  bool isRunning(const void* kind) const noexcept { return running_ == kind; }
  bool isRunningAny() const noexcept { return running_ != nullptr; }
  void fail() noexcept { failed_ = true; }
  void end() noexcept;
  // The script is over. Whether that was a failure of a command or a job.
  bool endedBadly() const noexcept;

  // The thread is not sampled until it wakes, or is seen outside the frame of the worker's loop.
  void wait(LiveFrame loop) noexcept;
  void wake() noexcept;
  bool isWaiting() const noexcept { return loop_ != nullptr; }
  void wakeIfWorkerHasLeft() noexcept {
    if (loop_ != nullptr) [[unlikely]] {
      checkLoop();
    }
  }

  // The program has called hotframe_begin(). From now on it alone says what a job is.
  void leaveToProgram() noexcept;
  bool isLeftToProgram() const noexcept { return leftToProgram_; }

  // The object of a job whose name is yet to be seen. It is compared, and never read.
  const zend_object* announced = nullptr;

 private:
  void checkLoop() noexcept;

  bool isCommand_ = false;
  bool leftToProgram_ = false;
  bool failed_ = false;
  const void* running_ = nullptr;
  const zend_execute_data* loop_ = nullptr;
  const zend_function* loopFunction_ = nullptr;
};

// Without the file and the counter that PHP puts into the name of an anonymous class.
inline std::string_view classNameOf(const zend_object& object) noexcept {
  return view(ZSTR_VAL(object.ce->name));
}

}  // namespace hotframe::php
