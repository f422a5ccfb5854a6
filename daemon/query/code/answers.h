// The answers about one function and about who calls whom: lines, callers and tree.
#pragma once

#include "daemon/query/answers.h"

namespace hotframe {

struct FunctionRow {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  double totalSeconds = 0;
};

struct FunctionAnswer : Answer {
  std::string unit = "seconds";
  double profileSeconds = 0;  // of all that the selector matches
  FunctionRow function;
  double selfSeconds = 0;
  // If the name fits several functions, these are the largest, and nothing else is answered.
  std::vector<FunctionRow> candidates;
};

struct LineRow {
  std::uint32_t line = 0;
  double selfSeconds = 0;  // with the internal functions that it called
  double totalSeconds = 0;
  std::string opcode;
  std::vector<Callee> inside;
  std::vector<FunctionRow> calls;
  std::optional<std::string> source;
};

struct LinesAnswer : FunctionAnswer {
  // In earlier releases, where the function began on another line.
  double otherVersionsSeconds = 0;
  std::string release;
  std::vector<LineRow> rows;  // in the order of the source
  std::string sourceNote;     // why there is no source
};

// The line of a caller or a callee is that of the call that took longest.
struct CallersAnswer : FunctionAnswer {
  std::uint64_t callerCount = 0;  // before the limit
  std::uint64_t calleeCount = 0;
  std::vector<FunctionRow> callers;
  std::vector<FunctionRow> callees;
};

struct TreeRow {
  std::uint32_t depth = 0;
  FunctionRow function;
  double selfSeconds = 0;
};

struct TreeAnswer : FunctionAnswer {
  std::uint64_t hiddenCalls = 0;  // too small or too deep, not counting what they call
  std::vector<TreeRow> rows;      // each before its callees
};

}  // namespace hotframe
