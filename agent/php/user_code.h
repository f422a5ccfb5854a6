// What a copy of a user function's code says about a noted frame.
#pragma once

#include <tuple>

#include "agent/core/sampling/interpreter.h"
#include "agent/php/engine_memory.h"
#include "agent/php/line_sharers.h"

namespace hotframe::php {

struct OpcodeRange {
  std::uintptr_t start = 0;
  std::uint32_t count = 0;

  bool holds(std::uintptr_t opline) const noexcept {
    return covers(opline) && (opline - start) % sizeof(zend_op) == 0;
  }
  // Also true of `somewhere`.
  bool covers(std::uintptr_t position) const noexcept {
    return position - start < count * sizeof(zend_op);
  }
  // A position in this code that has no line.
  std::uintptr_t somewhere() const noexcept { return start + 1; }
  bool operator==(const OpcodeRange&) const = default;
};

// Not a closure made from a named function, as by total(...). PHP sets the flag for those last, so
// to another thread they look anonymous for a moment.
inline bool looksAnonymous(const zend_op_array& code) {
  return (code.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE;
}

// Only the names that the compiler makes up end in a brace.
inline bool isAnonymous(EngineMemory& memory, const zend_op_array& code) {
  const std::uintptr_t name = addressOf(code.function_name);
  const auto length = looksAnonymous(code)
                          ? memory.read<std::size_t>(name + offsetof(zend_string, len))
                          : std::nullopt;
  return length && memory.read<char>(name + offsetof(zend_string, val) + *length - 1) == '}';
}

// PHP may be making another closure in that very memory. A copy that is part one and part the other
// would give a name that the program does not have, and names are remembered.
inline bool isWholeCopy(EngineMemory& memory, std::uintptr_t closure, const zend_op_array& copy) {
  const auto naming = [](const zend_op_array& code) {
    return std::tie(code.function_name, code.scope, code.opcodes, code.last, code.filename,
                    code.line_start);
  };
  const auto again = memory.read<zend_op_array>(closure);
  return again && naming(*again) == naming(copy) && numberOnLine(*again) == numberOnLine(copy) &&
         copy.line_start != 0;
}

inline std::uintptr_t runTimeCacheOf([[maybe_unused]] EngineMemory& memory,
                                     const zend_op_array& closure) {
  const std::uintptr_t field = addressOf(ZEND_MAP_PTR(closure.run_time_cache));
#if PHP_VERSION_ID >= 80200
  return field;
#else
  return memory.read<std::uintptr_t>(field).value_or(0);
#endif
}

inline OpcodeRange opcodesOf(const zend_op_array& code) {
  return {addressOf(code.opcodes), code.last};
}

// Another closure may have moved into the freed one's memory. A note has a position in its
// closure's code. A frame that was read just now may have a stale one, and under the JIT a stale
// run-time cache too if the function needs none.
inline bool isNotedClosure(EngineMemory& memory, const agent::NotedFrame& frame,
                           const zend_op_array& code) {
  const bool isFresh = frame.detail == 0;
  return opcodesOf(code).covers(frame.position) ||
         (isFresh && (code.cache_size == 0 || runTimeCacheOf(memory, code) == frame.identity));
}

}  // namespace hotframe::php
