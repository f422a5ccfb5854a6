#include "daemon/ingest/socket/frame_reader.h"

#include <fmt/core.h>

#include "daemon/ingest/session/protocol_error.h"
#include "proto/framing.h"

namespace hotframe {

void FrameReader::feed(std::string_view bytes,
                       const std::function<void(std::string_view)>& handle) {
  if (!held_.empty()) {
    bytes = held_.append(bytes);
  }
  while (bytes.size() >= wire::kHeaderBytes) {
    const auto length = wire::decodeHeader(std::span(bytes).first<wire::kHeaderBytes>());
    if (length > wire::kMaxMessageBytes) {
      throw ProtocolError(fmt::format("a message of {} bytes exceeds the limit of {}", length,
                                      wire::kMaxMessageBytes),
                          &Counters::oversized);
    }
    if (bytes.size() - wire::kHeaderBytes < length) {
      break;
    }
    handle(bytes.substr(wire::kHeaderBytes, length));
    bytes.remove_prefix(wire::kHeaderBytes + length);
  }
  if (bytes.data() != held_.data()) {
    std::string(bytes).swap(held_);
  }
}

}  // namespace hotframe
