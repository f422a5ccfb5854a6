// Closures and anonymous classes are named by their line, and PHP keeps no column. So those that
// share a line are numbered as they are compiled, in a spare field of their code that opcache and
// every closure copy along.
#pragma once

#include <cstdint>

#include "agent/php/engine.h"

namespace hotframe::php {

// In MINIT, even if sampling is off, since other pools run what this process compiles. That is
// before opcache hooks the compiler, so only what it does not have yet comes by here.
void startNumberingLineSharers() noexcept;
void stopNumberingLineSharers() noexcept;

// 2 for the second closure on its line, or for a method of the second anonymous class, and so on.
// 0 for the first, and for all other code.
std::uint32_t numberOnLine(const zend_op_array& code) noexcept;

}  // namespace hotframe::php
