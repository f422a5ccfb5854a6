// Pieces of SQL. Text from outside enters a statement through `literal` and in no other way.
#pragma once

#include <span>

#include "daemon/clickhouse/content_id.h"
#include "daemon/profile/units.h"

namespace hotframe::clickhouse {

// A string literal for any bytes. It is ASCII, with no quote or line break inside.
std::string literal(std::string_view bytes);

// A subquery that gives these ids. One long literal parses much faster than many short ones.
std::string setOf(std::span<const ContentId> ids);

// A sum that stops at the most that is stored, where ClickHouse's would wrap.
std::string sumOf(std::string_view expression);
// Two columns, which are read together as an Amount.
std::string amountOf(std::string_view expression);

// Whether the regular expression matches in the column exactly where a Pattern would.
std::string matches(std::string_view column, const std::string& pattern);

// The column `time` rounded down, whatever the server's time zone.
std::string timeInSteps(std::chrono::seconds step);

// The id that is that far through all ids.
std::string idAt(std::uint64_t part, std::uint64_t parts);

}  // namespace hotframe::clickhouse
