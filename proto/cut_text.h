// Shortens text to a limit in bytes.
#pragma once

#include <cstddef>
#include <string_view>

namespace hotframe {

// UTF-8 is cut between characters. Text in another encoding may lose up to three bytes more.
constexpr std::string_view cutText(std::string_view text, std::size_t maxBytes) {
  constexpr std::size_t kMostContinuationBytes = 3;
  std::size_t end = maxBytes;
  while (end < text.size() && end > 0 && maxBytes - end < kMostContinuationBytes &&
         (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) {
    --end;
  }
  return text.substr(0, end);
}

}  // namespace hotframe
