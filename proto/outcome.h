// How a request or job has ended.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hotframe {

// The numbers are stored, and are those of agent.proto.
enum class Outcome : std::uint32_t { kOk, kError, kOutOfMemory, kTimeout, kKilled };

inline constexpr std::array<std::string_view, 5> kOutcomeNames{"ok", "error", "out_of_memory",
                                                               "timeout", "killed"};

// One that a later release has added is an error.
constexpr Outcome outcomeNumbered(std::uint32_t number) {
  return number < kOutcomeNames.size() ? Outcome{number} : Outcome::kError;
}

}  // namespace hotframe
