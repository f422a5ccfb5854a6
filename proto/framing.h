// How messages are framed on the agent socket, and the limits that both sides keep to.
// A frame is a 32-bit little-endian length followed by that many bytes of protobuf.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace hotframe::wire {

inline constexpr std::uint32_t kProtocolVersion = 2;
inline constexpr const char* kDefaultAgentSocket = "/run/hotframe/agent.sock";

inline constexpr std::size_t kHeaderBytes = 4;
inline constexpr std::size_t kMaxMessageBytes = std::size_t{1} << 20;

// Entries in one connection's dictionaries. An agent resets a dictionary before it overflows.
inline constexpr std::size_t kMaxFunctions = 65535;
inline constexpr std::size_t kMaxFunctionsOfVersion1 = 16384;
inline constexpr std::size_t kMaxNodes = 16384;
inline constexpr std::size_t kMaxOpcodes = 256;
inline constexpr std::size_t kMaxContexts = 1024;
// The text of all of them, with what functions share written out.
inline constexpr std::size_t kMaxDictionaryBytes = std::size_t{16} << 20;

// An agent shortens what is longer than these.
inline constexpr std::size_t kMaxStackDepth = 512;
inline constexpr std::size_t kMaxNameBytes = 2048;  // a function's name, class or file
inline constexpr std::size_t kMaxValueBytes = 256;  // a service, route, label, method or request id
inline constexpr std::size_t kMaxMeasures = 16;     // of one user
inline constexpr std::size_t kMaxLabels = 32;

// One piece of generated code. With these it fits in a message beside kJitBatchBytes of others.
inline constexpr std::size_t kMaxJitNameBytes = 16384;
inline constexpr std::size_t kMaxJitLines = 32768;
inline constexpr std::size_t kMaxJitFileBytes = std::size_t{128} << 10;  // all its file names
inline constexpr std::size_t kJitBatchBytes = std::size_t{64} << 10;

using Header = std::array<char, kHeaderBytes>;

constexpr Header encodeHeader(std::uint32_t length) {
  Header header{};
  for (std::size_t i = 0; i < kHeaderBytes; ++i) {
    header[i] = static_cast<char>(length >> (8 * i));
  }
  return header;
}

constexpr std::uint32_t decodeHeader(std::span<const char, kHeaderBytes> header) {
  std::uint32_t length = 0;
  for (std::size_t i = 0; i < kHeaderBytes; ++i) {
    length |= std::uint32_t{static_cast<unsigned char>(header[i])} << (8 * i);
  }
  return length;
}

}  // namespace hotframe::wire
