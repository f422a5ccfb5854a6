#include "agent/core/calls/sql_outline.h"

#include <algorithm>

#include "proto/route_words.h"

namespace hotframe::agent {
namespace {

// Digits between two of these are a literal, or a part of a string or a comment. In a quoted name
// they get a placeholder.
constexpr bool bordersNumber(char c) {
  return c == ' ' || c == '=' || c == ',' || c == '(' || c == ')' || c == '\'' || c == '\n';
}

}  // namespace

SqlOutline::SqlOutline(std::string_view statement) noexcept {
  const auto isDigit = [](char c) { return route::isDigit(c); };
  char* out = bytes_.data();
  const char* copied = statement.begin();
  for (const char* at = copied;
       (at = std::find_if(at, statement.end(), isDigit)) != statement.end();) {
    const char* const start = at;
    at = std::find_if_not(at, statement.end(), isDigit);
    if (start != statement.begin() && bordersNumber(start[-1]) &&
        (at == statement.end() || bordersNumber(*at))) {
      out = std::copy(copied, start, out);
      *out++ = '0';
      copied = at;
    }
  }
  size_ = std::copy(copied, statement.end(), out) - bytes_.data();
}

}  // namespace hotframe::agent
