// The questions about generated code, put to a file's table or to what the daemon knows.
#pragma once

#include "daemon/query/host/jit_answers.h"
#include "daemon/symbols/jit_symbols.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// Hexadecimal, with or without 0x. Throws UsageError.
std::uint64_t parseAddress(std::string_view text);
std::uint32_t parsePid(std::string_view text);

// All but what `classifyRows` adds, which is slow.
JitRow jitRow(std::uint64_t address, const std::optional<Code>& code);
void classifyRows(std::vector<JitRow>& rows);

// A row for each "address", or else a page of the process's code, starting at "from".
JitAnswer processCode(JitSymbols& symbols, const Parameters& parameters);

}  // namespace hotframe
