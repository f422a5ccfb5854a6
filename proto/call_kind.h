// What the agent counts exactly, and how the markers of each kind begin. An error is counted like a
// call that takes no time, and has "failed" if nothing caught it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hotframe {

enum class CallKind : std::uint16_t { kSql, kHttp, kCache, kError };

inline constexpr std::array kCallKinds{CallKind::kSql, CallKind::kHttp, CallKind::kCache};
inline constexpr std::array kCountedKinds{CallKind::kSql, CallKind::kHttp, CallKind::kCache,
                                          CallKind::kError};

// The markers of those that have no name, by kind.
inline constexpr std::array<std::string_view, kCountedKinds.size()> kOtherCalls{
    "[sql] [other]", "[http] [other]", "[cache] [other]", "[error] [other]"};

// Such as "[sql] ".
constexpr std::string_view prefixOf(CallKind kind) {
  const std::string_view other = kOtherCalls[static_cast<std::size_t>(kind)];
  return other.substr(0, other.find(' ') + 1);
}

}  // namespace hotframe
