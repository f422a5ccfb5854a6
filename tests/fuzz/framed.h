// Messages behind their lengths, as on the agent socket and in a recording.
#pragma once

#include "daemon/ingest/socket/frame_reader.h"
#include "proto/framing.h"

namespace hotframe::fuzz {

inline std::string framed(const std::string& message) {
  const auto header = wire::encodeHeader(static_cast<std::uint32_t>(message.size()));
  return std::string(header.begin(), header.end()) + message;
}

inline std::vector<std::string> unframed(std::string_view bytes) {
  std::vector<std::string> messages;
  FrameReader().feed(bytes, [&](std::string_view message) { messages.emplace_back(message); });
  return messages;
}

}  // namespace hotframe::fuzz
