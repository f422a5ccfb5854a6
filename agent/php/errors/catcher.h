// Finds the catch clause that will take an exception, at the moment when it is thrown.
#pragma once

#include <optional>

#include "agent/php/engine.h"

namespace hotframe::php {

struct Catcher {
  const zend_execute_data* frame = nullptr;  // null if nothing catches it
  // Its clause names Throwable, Exception or Error, as that of a framework's error page does.
  bool catchesAll = false;
  // The clause makes a failure of it, as far as its own opcodes show.
  bool answersWithFailure = false;
  // All this happens while an earlier exception is being dealt with, as in a catch clause.
  bool isInHandler = false;
  // Where the outermost frame is. PHP notes this as the exception leaves that frame.
  const zend_op* lastPosition = nullptr;
};

Catcher catcherOf(const zend_object& exception) noexcept;
// The exception of the outermost `catch` clause that is running, which is null if the clause has no
// variable. None outside all clauses.
std::optional<const zend_object*> exceptionBeingHandled() noexcept;
bool catches(const zend_execute_data& frame, const zend_object& exception) noexcept;

}  // namespace hotframe::php
