// Takes values out of an agent's messages. What is past the protocol's limits throws ProtocolError.
#pragma once

#include "daemon/ingest/session/protocol_error.h"
#include "daemon/store/sink.h"
#include "proto/agent.pb.h"

namespace hotframe {

// No weight, duration or offset in a message is longer.
inline constexpr Duration kLongest = std::chrono::days(366);
inline constexpr std::uint64_t kMaxLostRequests = std::uint64_t{1} << 40;

inline void require(bool condition, const char* problem) {
  if (!condition) {
    throw ProtocolError(problem);
  }
}

[[noreturn]] void throwOverLimit(std::size_t size, std::size_t limit, const char* what);
[[noreturn]] void throwNoEntry(std::uint32_t number, const char* what);

inline void requireAtMost(std::size_t size, std::size_t limit, const char* what) {
  if (size > limit) {
    throwOverLimit(size, limit, what);
  }
}

// Entry 0 of a connection's dictionary means "none".
void checkEntry(std::uint32_t number, const auto& dictionary, const char* what,
                std::uint32_t lowest = 1) {
  if (number < lowest || number >= dictionary.size()) {
    throwNoEntry(number, what);
  }
}

inline void checkOffset(std::int64_t us) {
  constexpr auto kLimit = std::chrono::duration_cast<std::chrono::microseconds>(kLongest).count();
  require(-kLimit <= us && us <= kLimit, "a time offset is over a year");
}

// Nothing lies in the future, where it would outlast the retention.
inline Time timeAt(Time base, std::int64_t offsetUs, Time now) {
  return std::min<Time>(base + std::chrono::microseconds(offsetUs), now);
}

const std::string& checkedName(const std::string& text);
const std::string& checkedValue(const std::string& text);
Duration checkedDuration(std::uint64_t ns);
ThreadState checkedState(wire::ThreadState state);
// For totals over the life of a process, which may be any size.
Duration saturated(std::uint64_t ns);

// It uses the memory that `out` already has.
void readFunction(const wire::Function& in, const Function& model, Function& out);
Context toContext(const wire::Context& in);
Measure toMeasure(const wire::Measured& in);
Amount weightOf(const wire::Measured& measured, const wire::Sample& in);

// As good as random, yet the same in "ps" while the request runs as in the store afterwards.
std::uint64_t fingerprint(const AgentKey& agent, std::uint64_t request);
std::string requestId(const AgentKey& agent, std::uint64_t request, const std::string& given);

}  // namespace hotframe
