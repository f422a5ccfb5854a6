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

// Compresses each text in its place, with the dictionary that it learns from them and returns. If
// there is too little to learn from, it changes nothing and that is empty.
std::string compressAlike(std::vector<std::string>& texts);

// Nothing if the frame is damaged, holds more than `limit` bytes or needs another dictionary.
std::optional<std::string> decompress(std::string_view frame, std::size_t limit,
                                      std::string_view dictionary = {});

}  // namespace hotframe
