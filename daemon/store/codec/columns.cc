#include "daemon/store/codec/columns.h"

#include "daemon/store/codec/compression.h"

namespace hotframe {

std::string ColumnWriter::finish() && {
  std::string sizes;
  append(sizes, columns_.size());
  for (auto& column : columns_) {
    column.resize(column.find_last_not_of('\0') + 1);
    append(sizes, column.size());
  }
  columns_.insert(columns_.begin(), sizes);
  std::erase(columns_, "");
  return compressColumns(columns_);
}

ColumnReader::ColumnReader(std::string_view blob, std::size_t columns)
    : bytes_(decompress(blob, kMaxSegmentBytes).value_or("")) {
  const auto* const first = reinterpret_cast<const std::uint8_t*>(bytes_.data());
  Rest rest{first, first + bytes_.size()};
  const auto count = getLong(rest);
  requireSound(count > 0 && count < std::min<std::size_t>(bytes_.size(), kMaxColumnRows),
               "a block fails its checksum");
  std::vector<std::uint64_t> sizes(count);
  for (auto& size : sizes) {
    size = getLong(rest);
  }
  for (const auto size : sizes) {
    requireSound(size <= static_cast<std::size_t>(rest.end - rest.next), "a block is cut short");
    columns_.push_back({rest.next, rest.next + size});
    rest.next += size;
  }
  columns_.resize(columns);
}

std::uint64_t ColumnReader::getLong(Rest& rest) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; rest.next != rest.end; shift += 7) {
    const auto byte = *rest.next++;
    number |= std::uint64_t{byte & 0x7FU} << (shift % 64);
    if (byte < 0x80) {
      break;
    }
  }
  return number;
}

}  // namespace hotframe
