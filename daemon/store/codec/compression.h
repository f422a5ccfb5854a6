// Bytes to one Zstandard frame with a checksum, and back.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotframe {

std::string compress(std::string_view bytes);

// The parts one after another, each with a code of its own. It suits columns of small numbers.
std::string compressColumns(const std::vector<std::string>& parts);

// Nothing if the frame is damaged or holds more than `limit` bytes.
std::optional<std::string> decompress(std::string_view frame, std::size_t limit);

}  // namespace hotframe
