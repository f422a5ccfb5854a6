// What the drivers of databases share.
#pragma once

#include "agent/core/calls/sql_shape.h"
#include "agent/php/calls/call.h"

namespace hotframe::php {

// Only then does it matter whether MySQL takes a backslash for an escape.
inline bool hasBackslash(std::string_view statement) noexcept {
  return statement.substr(0, agent::SqlShape::kMaxStatementBytes).find('\\') != statement.npos;
}

// How a driver escapes it tells which.
inline zend_string* singleQuote() noexcept { return ZSTR_CHAR(std::size_t{'\''}); }

// Runs a function that prepares the statement in that argument, for an extension that forgets the
// text. Returns what its handle is to be.
Handle prepareStatement(Call& call, agent::SqlDialect dialect, std::string target,
                        std::uint32_t argument = 0);
// The same for a connection's method that returns the statement.
void prepareNewStatement(Call& call, agent::SqlDialect dialect);
// Counts a call of a statement that was prepared so, whose handle has that key.
CallSite executeStatement(Call& call, std::uint64_t key);

// Watchers. The first counts the hook's label as a statement to the receiver's server.
void countLabel(Call& call);
void resumeLastCall(Call& call);

}  // namespace hotframe::php
