// A segment is an immutable, self-contained piece of profile: the unit of storage and of crash
// safety. This turns one into a compressed blob and back.
#pragma once

#include <stdexcept>

#include "daemon/profile/profile.h"

namespace hotframe {

struct Segment {
  std::string storeId;
  std::uint64_t sequence = 0;
  Profile profile;

  bool operator==(const Segment&) const = default;
};

// Data that cannot be read. What is around it may still be.
struct DamagedError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throwDamaged(const char* problem);

inline void requireSound(bool condition, const char* problem) {
  if (!condition) [[unlikely]] {
    throwDamaged(problem);
  }
}

// One more than the highest id.
template <typename Id>
struct IdLimit {
  std::uint32_t size = 0;
};

// All that decoding a block has to know of its names.
struct NameCounts {
  // NOLINTNEXTLINE(google-explicit-constructor)
  NameCounts(const Dictionary& names)
      : functions{names.functions.size()},
        opcodes{names.opcodes.size()},
        contexts{names.contexts.size()} {}

  IdLimit<FunctionId> functions;
  IdLimit<OpcodeId> opcodes;
  IdLimit<ContextId> contexts;
};

template <typename Id>
Id optionalId(std::uint64_t number, IdLimit<Id> limit) {
  requireSound(number < limit.size, "a number is not in its dictionary");
  return static_cast<Id>(number);
}

template <typename Id, typename Entry>
Id optionalId(std::uint64_t number, const Table<Id, Entry>& table) {
  return optionalId(number, IdLimit<Id>{table.size()});
}

auto requiredId(std::uint64_t number, const auto& among) {
  requireSound(number != 0, "a required number is 0");
  return optionalId(number, among);
}

inline constexpr std::uint32_t kSegmentVersion = 2;
// Before and after compression.
inline constexpr std::size_t kMaxSegmentBytes = std::size_t{512} << 20;

std::string encodeSegment(const std::string& storeId, std::uint64_t sequence,
                          const Profile& profile);
inline std::string encodeSegment(const Segment& segment) {
  return encodeSegment(segment.storeId, segment.sequence, segment.profile);
}

// Trusts nothing. Throws DamagedError, or std::runtime_error for a segment of a newer release.
Segment decodeSegment(std::string_view blob, std::size_t maxBytes = kMaxSegmentBytes);

// The halves of a segment, for the many blocks of an hour that share its names. The names are
// written from given ids on, and reading them adds to those that are there.
std::string encodeCodeNames(const Dictionary& names, std::uint32_t firstFunction,
                            std::uint32_t firstOpcode);
std::string encodeContexts(const Dictionary& names, std::uint32_t firstContext);
void decodeNames(std::string_view blob, Dictionary& names);
// Here a sample need not have a stack.
std::string encodeRecords(const Dictionary& names, const Stacks& stacks, const Records& records);
Records decodeRecords(std::string_view blob, const Dictionary& names, Stacks& stacks,
                      std::string_view zstdDictionary = {});

// The weight of a tick in most samples, if most agree (Boyer and Moore's majority vote).
std::uint64_t usualTick(const std::vector<Sample>& samples);

// Throws if `what` is in a later version of its format than this release knows.
void refuseNewer(std::string_view what, std::uint64_t version, std::uint64_t known);

// 128 random bits, in hexadecimal.
std::string newStoreId();

}  // namespace hotframe
