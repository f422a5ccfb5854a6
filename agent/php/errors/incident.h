// One exception or diagnostic as the agent may tell it: its kind, class and place, and never its
// message. It lasts only as long as PHP's call of the hook.
#pragma once

#include "agent/core/errors/error_tally.h"
#include "agent/php/engine.h"
#include "proto/outcome.h"

namespace hotframe::php {

struct Incident {
  // For an exception that is being thrown.
  static Incident ofThrow(const zend_object& exception) noexcept;
  // At the place where it was made.
  static Incident ofObject(const zend_object& exception) noexcept;
  static Incident ofDiagnostic(int level, zend_string* file, std::uint32_t line,
                               std::string_view message) noexcept;

  bool isWherePhpIs() const noexcept;
  agent::ErrorTally::Key key() const noexcept;
  // Its marker and its place, for counting.
  agent::CallSite site(agent::CallRecorder& recorder) const;
  // The same two as frames, which is quicker than the whole stack.
  std::array<agent::Frame, 2> frames(agent::FunctionSink& sink) const;
  std::string markerName() const;

  std::string_view kind;  // as in agent.proto
  std::string_view name;
  std::uintptr_t type;
  const zend_execute_data* frame;  // null if the code is not running, as when it is compiled
  zend_string* file;
  std::uint32_t line;
  // Of the script, unless a handler takes a fatal error.
  Outcome ending = Outcome::kOk;
};

inline const zend_execute_data* innermostUserFrame() noexcept {
  const zend_execute_data* frame = EG(current_execute_data);
  while (frame != nullptr && (frame->func == nullptr || !ZEND_USER_CODE(frame->func->type))) {
    frame = frame->prev_execute_data;
  }
  return frame;
}

// A frame that an exception is leaving is at PHP's own handler.
inline const zend_op* lastPositionOf(const zend_execute_data& frame) noexcept {
  return frame.opline == EG(exception_op) ? EG(opline_before_exception) : frame.opline;
}

// These are the same as an Incident's, with the least work. Another file's code may come to lie at
// the same address, so they have the file's name too.
inline agent::ErrorTally::Key keyOfThrow(const zend_execute_data& frame,
                                         const zend_object& exception) noexcept {
  return {addressOf(frame.opline), addressOf(exception.ce), ZSTR_H(frame.func->op_array.filename)};
}

inline agent::ErrorTally::Key keyOfDiagnostic(std::uintptr_t level, std::uint64_t digestOfFile,
                                              std::uint32_t line) noexcept {
  const zend_execute_data* frame = innermostUserFrame();
  return {frame != nullptr ? addressOf(frame->opline) : 0, level, digestOfFile + line};
}

// Exception and Error both have these private properties, in these slots.
inline constexpr int kFileSlot = 3;
inline constexpr int kLineSlot = 4;
inline constexpr int kTraceSlot = 5;
bool exceptionsAreAsExpected() noexcept;

}  // namespace hotframe::php
