// The answer to questions about generated code.
#pragma once

#include "daemon/query/answer.h"

namespace hotframe {

// Addresses are hexadecimal text, since a JSON number cannot be trusted with 64 bits.
struct JitRow {
  std::string address;  // that was asked about, or else the start
  std::string start;    // empty if there is no code
  std::uint64_t size = 0;
  std::string name;
  // From the name.
  std::string runtime;
  std::string tier;
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  // From the line table, for the address.
  std::string sourceFile;
  std::uint32_t sourceLine = 0;
};

struct JitAnswer : Answer {
  std::vector<std::string> problems;
  std::string next;  // where the next page starts, or empty
  std::vector<JitRow> rows;
};

}  // namespace hotframe
