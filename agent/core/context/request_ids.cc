#include "agent/core/context/request_ids.h"

#include "proto/agent_settings.h"
#include "proto/trace_id.h"

namespace hotframe::agent {

IdHeaders::IdHeaders(std::string_view header)
    : variable_("HTTP_"), isChosen_(header != wire::kUsualIdHeaders) {
  for (const char c : isChosen_ ? header : "X-Request-Id") {
    header_ += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    variable_ += c == '-' ? '_' : c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
}

// VERSION-TRACE-SPAN-FLAGS. A version after 00 may have more fields, and ff is forbidden.
RequestIds IdHeaders::parseTraceparent(std::string_view text) noexcept {
  constexpr std::size_t kTrace = 3;
  constexpr std::size_t kSpan = kTrace + kTraceIdDigits + 1;
  constexpr std::size_t kFlags = kSpan + kSpanIdDigits + 1;
  constexpr std::size_t kEnd = kFlags + 2;
  if (text.size() < kEnd) {
    return {};
  }
  const std::string_view version = text.substr(0, 2);
  const RequestIds ids{{}, text.substr(kTrace, kTraceIdDigits), text.substr(kSpan, kSpanIdDigits)};
  const bool isValid = isLowercaseHex(version) && version != "ff" && text[kTrace - 1] == '-' &&
                       isTracingId(ids.trace, kTraceIdDigits) && text[kSpan - 1] == '-' &&
                       isTracingId(ids.span, kSpanIdDigits) && text[kFlags - 1] == '-' &&
                       isLowercaseHex(text.substr(kFlags, 2)) &&
                       (text.size() == kEnd || (version != "00" && text[kEnd] == '-'));
  return isValid ? ids : RequestIds{};
}

// Hexadecimal digits, UUIDs, and base 64 in its usual alphabets and in Apache's.
bool IdHeaders::looksLikeId(std::string_view text) noexcept {
  constexpr std::size_t kMaxBytes = 128;
  const auto isAllowed = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           std::string_view("-_.:+/=@").find(c) != std::string_view::npos;
  };
  // With both of these it may be an address.
  const bool mayBeMail = text.find('@') != text.npos && text.find('.') != text.npos;
  return !text.empty() && text.size() <= kMaxBytes && !mayBeMail &&
         std::ranges::all_of(text, isAllowed);
}

}  // namespace hotframe::agent
