#include "daemon/clickhouse/sql.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

namespace hotframe::clickhouse {

std::string literal(std::string_view bytes) {
  std::string text = "'";
  for (const unsigned char byte : bytes) {
    if (absl::ascii_isprint(byte) && byte != '\'' && byte != '\\') {
      text += static_cast<char>(byte);
    } else {
      text += fmt::format("\\x{:02x}", byte);
    }
  }
  return text + "'";
}

std::string setOf(std::span<const ContentId> ids) {
  return fmt::format(
      "(SELECT toFixedString(substring(unhex('{}'), number * 16 + 1, 16), 16) AS wanted "
      "FROM numbers({}))",
      absl::BytesToHexString({reinterpret_cast<const char*>(ids.data()), ids.size_bytes()}),
      ids.size());
}

std::string sumOf(std::string_view expression) {
  return fmt::format(
      "if(sum(toFloat64({0})) < 1e19, least(sum({0}), toUInt64({1})), toUInt64({1}))", expression,
      Duration::max().count());
}

// Old releases have no sums of 128 bits. The sum of 64 wraps around, and a rough one tells how
// often.
std::string amountOf(std::string_view expression) {
  return fmt::format(
      "sum({0}), toUInt32(round((sum(toFloat64({0})) - sum({0})) / 18446744073709551616.))",
      expression);
}

// ClickHouse lets a dot match a line break. It also first looks for text that it takes every match
// to hold, and misjudges some escapes in that. An alternative that never matches stops it.
std::string matches(std::string_view column, const std::string& pattern) {
  return fmt::format("match({}, {})", column, literal(R"([^\x00-\x{10FFFF}]|(?-s))" + pattern));
}

std::string timeInSteps(std::chrono::seconds step) {
  return fmt::format("toDateTime(intDiv(toUInt32(time), {0}) * {0})", step.count());
}

std::string idAt(std::uint64_t part, std::uint64_t parts) {
  return fmt::format("toFixedString(unhex('{:08x}'), 16)", (part << 32) / parts);
}

}  // namespace hotframe::clickhouse
