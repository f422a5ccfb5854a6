// A row about a function, about a place in it, about one opcode there, or about one function that
// it calls.
#pragma once

#include "daemon/profile/dictionary.h"
#include "daemon/profile/units.h"

namespace hotframe {

// Recursion counts once in a total. Functions that share an identity count as one for that, so
// their rows can be added up.
struct CodeRow {
  FunctionId function{};
  std::uint32_t line = 0;
  FunctionId callee{};
  OpcodeId opcode{};
  // With a callee: what was inside that built-in function, which counts as the place's own.
  Amount self;
  // With a callee: what was in calls of it from this line, through built-in functions too.
  Amount total;
  // This line's part of what was in the function's direct calls of the callee.
  Amount direct;

  bool isOnlyACall() const { return callee != FunctionId{} && self == Amount{}; }
  auto key() const { return std::tuple(function, line, callee, opcode); }
  bool operator==(const CodeRow&) const = default;
};

}  // namespace hotframe
