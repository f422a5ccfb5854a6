// The messages of proto/fleet.proto, and the names and limits that both ends of forwarding share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hotframe {

inline constexpr const char* kBatchPath = "/fleet/v1/segments";
inline constexpr const char* kBatchType = "application/x-protobuf";
// Only a central daemon sets these, so no proxy's answer can make a host drop its data.
inline constexpr const char* kStoredHeader = "Hotframe-Stored";
inline constexpr const char* kUnacceptableHeader = "Hotframe-Unacceptable";

inline constexpr std::size_t kMaxBatchBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxBatchSegments = 16'384;
inline constexpr std::size_t kMaxReportText = 255;
// An instance begins with these many digits of its store's id, as a segment's origin does.
inline constexpr std::size_t kStoreIdDigits = 32;

struct HostReport {
  std::string host;
  std::string version;
  std::int64_t sentMs = 0;
  std::uint64_t backlogSegments = 0;
  std::uint64_t backlogBytes = 0;
  std::uint64_t backlogSeconds = 0;
  std::uint64_t lostMs = 0;
  std::uint64_t agents = 0;
  std::string error;
  std::string instance;
  std::int64_t receivedMs = 0;
  std::string address;
  std::int64_t instanceSinceMs = 0;
  std::int64_t storeSinceMs = 0;

  bool operator==(const HostReport&) const = default;
};

struct ForwardedBatch {
  HostReport report;
  std::vector<std::string> segments;

  bool operator==(const ForwardedBatch&) const = default;
};

std::string encodeReport(const HostReport& report);
std::string encodeBatch(const ForwardedBatch& batch);
// They trust nothing, cut a report's texts to the limit, and throw UsageError.
HostReport decodeReport(std::string_view bytes);
ForwardedBatch decodeBatch(std::string_view bytes);

std::int64_t unixMilliseconds();

}  // namespace hotframe
