// A quick digest of a few numbers, for the agent's own tables.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace hotframe::agent {

inline std::uint64_t digestOfWords(std::initializer_list<std::uint64_t> words) {
  std::uint64_t digest = 0;
  for (const std::uint64_t word : words) {
    digest = (digest ^ word) * std::uint64_t{0x9e3779b97f4a7c15};
    digest ^= digest >> 29;
  }
  return digest;
}

}  // namespace hotframe::agent
