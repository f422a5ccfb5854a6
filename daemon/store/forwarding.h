// A central store's end of forwarding: it takes each segment once, however often it is sent.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "daemon/profile/traffic.h"

namespace hotframe {

// A segment from another store that has been found sound.
struct CheckedSegment {
  std::string origin;
  std::uint64_t sequence = 0;
  Period period;
  bool hasLosses = false;
  std::string blob;
  // What the blob holds, unless that is large. It saves decoding it again.
  std::shared_ptr<const Profile> profile;
  Traffic traffic;
};

// Limits on a foreign segment once it is decompressed. The ratio applies beyond the allowance.
inline constexpr std::size_t kMaxForeignBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxForeignRatio = 200;
inline constexpr std::size_t kForeignAllowance = std::size_t{4} << 20;

// Trusts nothing: throws DamagedError, or std::runtime_error for a segment of a newer release.
// `admit` sees each context, and may change it or throw.
CheckedSegment checkSegment(std::string blob, const std::function<void(Context&)>& admit);

// The same segment with its profile changed. Throws DamagedError if that leaves it unsound.
CheckedSegment amendSegment(const CheckedSegment& segment,
                            const std::function<void(Profile&)>& change);

// What a central store remembers of a host, until the host has been silent for the retention.
struct HostRecord {
  std::string host;
  Second lastContact;
  std::string details;  // the caller's own bytes

  bool operator==(const HostRecord&) const = default;
};

class Inbox {
 public:
  virtual ~Inbox() = default;

  // Durably stores the record and the segments or, throwing, nothing. Segments of one origin must
  // come in order: one that is not beyond the last is ignored. Returns how many were new. It
  // throws UnavailableError while it cannot keep up.
  virtual std::size_t receive(const HostRecord& from,
                              const std::vector<CheckedSegment>& segments) = 0;
  // Whether `receive` waits to store many hosts' segments together. It then needs a thread for
  // each.
  virtual bool waitsForOthers() const { return false; }
  // By name.
  virtual std::vector<HostRecord> hosts() const = 0;
};

}  // namespace hotframe
