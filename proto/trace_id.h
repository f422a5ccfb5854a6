// The ids of W3C Trace Context. They stay text everywhere.
#pragma once

#include <algorithm>
#include <string_view>

namespace hotframe {

inline constexpr std::size_t kTraceIdDigits = 32;
inline constexpr std::size_t kSpanIdDigits = 16;

inline bool isLowercaseHex(std::string_view text) {
  return std::ranges::all_of(
      text, [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); });
}

// All zeros stand for none.
inline bool isTracingId(std::string_view text, std::size_t digits) {
  return text.size() == digits && isLowercaseHex(text) && text.find_first_not_of('0') != text.npos;
}

// Either may be empty, but a span needs a trace.
inline bool areTracingIds(std::string_view trace, std::string_view span) {
  return trace.empty() ? span.empty()
                       : isTracingId(trace, kTraceIdDigits) &&
                             (span.empty() || isTracingId(span, kSpanIdDigits));
}

}  // namespace hotframe
