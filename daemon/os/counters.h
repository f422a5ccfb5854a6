// The one table of everything that the daemon counts, which `status` and /metrics both show. Counts
// start at zero with each daemon.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hotframe {

struct Counters {
  std::uint64_t connections = 0;
  std::uint64_t bytes = 0;
  std::uint64_t batches = 0;
  std::uint64_t samples = 0;
  std::uint64_t requests = 0;
  std::uint64_t segments = 0;
  std::uint64_t malformed = 0;
  std::uint64_t oversized = 0;
  std::uint64_t halfSent = 0;
  std::uint64_t stalled = 0;
  std::uint64_t overLimit = 0;
  std::uint64_t displaced = 0;
  std::uint64_t memoryShortages = 0;
  std::uint64_t withoutGoodbye = 0;
  std::uint64_t ringsRead = 0;
  std::uint64_t refusals = 0;
  std::uint64_t wrongClock = 0;
  std::uint64_t overflowedContexts = 0;
  std::uint64_t requestsNotHeld = 0;
  std::uint64_t keepsOverLimit = 0;
  std::uint64_t storeFailures = 0;
  std::uint64_t jitEvents = 0;
  std::uint64_t jitRefusals = 0;
  std::uint64_t overQuota = 0;
  std::uint64_t nativeRefusals = 0;
  std::uint64_t nativeSamples = 0;
  std::uint64_t nativeLost = 0;
  std::uint64_t nativeUnresolved = 0;
  std::uint64_t nativeThrottles = 0;
  std::uint64_t compactions = 0;
  std::uint64_t maintenanceFailures = 0;
  std::uint64_t damagedFiles = 0;
  std::uint64_t queriesOverLimit = 0;
  std::uint64_t unsentDropped = 0;
  std::uint64_t httpRequests = 0;
  std::uint64_t httpDenied = 0;
  std::uint64_t httpMalformed = 0;
  std::uint64_t httpOversized = 0;
  std::uint64_t httpSlow = 0;
  std::uint64_t httpBusy = 0;
  std::uint64_t tlsFailures = 0;
  std::uint64_t forwardedSegments = 0;
  std::uint64_t forwardedBytes = 0;
  std::uint64_t forwardFailures = 0;
  std::uint64_t forwardRefusals = 0;
  std::uint64_t pushedProfiles = 0;
  std::uint64_t pushFailures = 0;
  std::uint64_t pushRefusedProfiles = 0;
  std::uint64_t pushRefusedSamples = 0;
  std::uint64_t receivedSegments = 0;
  std::uint64_t receivedBytes = 0;
  std::uint64_t repeatedSegments = 0;
  std::uint64_t refusedSegments = 0;
  std::uint64_t redatedSegments = 0;
  std::uint64_t reloads = 0;
  std::uint64_t reloadFailures = 0;
};

using Counter = std::uint64_t Counters::*;

struct CounterInfo {
  Counter counter;
  std::string_view name;
  std::string_view meaning;
};

inline constexpr auto kCounters = std::to_array<CounterInfo>({
    {&Counters::connections, "connections", "connections accepted from agents"},
    {&Counters::bytes, "bytes", "bytes received from agents"},
    {&Counters::batches, "batches", "batches received"},
    {&Counters::samples, "samples", "samples received"},
    {&Counters::requests, "requests", "requests received"},
    {&Counters::segments, "segments", "segments stored"},
    {&Counters::malformed, "malformed_messages", "connections closed for breaking the protocol"},
    {&Counters::oversized, "oversized_messages", "connections closed for a message over 1 MiB"},
    {&Counters::halfSent, "half_sent_messages", "connections that ended inside a message"},
    {&Counters::stalled, "stalled_connections", "connections closed for stalling inside a message"},
    {&Counters::overLimit, "connections_over_limit", "connections closed to keep memory bounded"},
    {&Counters::displaced, "connections_displaced",
     "agents that had to connect again because descriptors ran short"},
    {&Counters::memoryShortages, "memory_shortages",
     "times that the last seconds were given up for lack of memory"},
    {&Counters::withoutGoodbye, "ended_without_goodbye",
     "agents that were killed or cut off, and may have held samples"},
    {&Counters::ringsRead, "rings_read",
     "those of them whose last samples and requests were read from their memory"},
    {&Counters::refusals, "refusals", "processes that could not be sampled"},
    {&Counters::wrongClock, "wrong_clock_batches", "batches dated by arrival, not by their clock"},
    {&Counters::overflowedContexts, "overflowed_contexts",
     "times that a service, route or label became [other]"},
    {&Counters::requestsNotHeld, "requests_not_held",
     "requests that came too fast to be held, and cannot be opened by their ids"},
    {&Counters::keepsOverLimit, "keeps_over_limit", "calls of hotframe_keep() beyond its limit"},
    {&Counters::storeFailures, "store_failures", "segments that could not be stored"},
    {&Counters::jitEvents, "jit_events", "loads, moves and unloads of generated code received"},
    {&Counters::jitRefusals, "jit_refusals", "messages whose JIT symbols were refused"},
    {&Counters::overQuota, "batches_over_quota",
     "batches lost because their user was over its quota"},
    {&Counters::nativeRefusals, "mapping_refusals",
     "mapped files from agents that could not be used for names"},
    {&Counters::nativeSamples, "native_samples", "samples taken with perf_event"},
    {&Counters::nativeLost, "native_samples_lost", "samples that perf_event dropped"},
    {&Counters::nativeUnresolved, "native_samples_unresolved",
     "perf_event samples in code that nothing names"},
    {&Counters::nativeThrottles, "native_throttles", "times that the kernel paused perf_event"},
    {&Counters::compactions, "compactions", "times that old data was merged"},
    {&Counters::maintenanceFailures, "maintenance_failures",
     "failures to compact or drop old data"},
    {&Counters::damagedFiles, "damaged_files", "files of the store that were set aside"},
    {&Counters::queriesOverLimit, "queries_over_limit",
     "queries ended for their memory, postponed, or left by their client"},
    {&Counters::unsentDropped, "unsent_segments_dropped",
     "segments that retention dropped before they were forwarded or pushed"},
    {&Counters::httpRequests, "http_requests", "HTTP requests read"},
    {&Counters::httpDenied, "http_denied", "HTTP requests refused for their token, host or user"},
    {&Counters::httpMalformed, "http_malformed", "HTTP requests that could not be read"},
    {&Counters::httpOversized, "http_oversized", "HTTP requests refused for their size"},
    {&Counters::httpSlow, "http_slow", "HTTP connections closed for being too slow"},
    {&Counters::httpBusy, "http_busy", "HTTP requests and connections turned away under load"},
    {&Counters::tlsFailures, "tls_failures", "TLS handshakes with clients that failed"},
    {&Counters::forwardedSegments, "forwarded_segments",
     "segments that the central daemon has acknowledged"},
    {&Counters::forwardedBytes, "forwarded_bytes",
     "bytes that the central daemon has acknowledged"},
    {&Counters::forwardFailures, "forward_failures", "attempts to forward that failed"},
    {&Counters::forwardRefusals, "forward_refusals",
     "segments that the central daemon can never take"},
    {&Counters::pushedProfiles, "pushed_profiles", "profiles that a receiver of pushes has taken"},
    {&Counters::pushFailures, "push_failures", "attempts to push that failed and are repeated"},
    {&Counters::pushRefusedProfiles, "push_refused_profiles",
     "profiles that a receiver has refused for good"},
    {&Counters::pushRefusedSamples, "push_refused_samples", "samples in those refused profiles"},
    {&Counters::receivedSegments, "received_segments", "segments stored for other hosts"},
    {&Counters::receivedBytes, "received_bytes", "bytes received from other hosts"},
    {&Counters::repeatedSegments, "repeated_segments",
     "segments that came again and were not counted twice"},
    {&Counters::refusedSegments, "refused_segments",
     "segments from other hosts that were damaged or too large"},
    {&Counters::redatedSegments, "redated_segments",
     "segments from other hosts whose times were corrected"},
    {&Counters::reloads, "reloads", "times that the configuration was reloaded"},
    {&Counters::reloadFailures, "reload_failures",
     "reloads that left the old configuration in force"},
});

static_assert(sizeof(Counters) == kCounters.size() * sizeof(std::uint64_t));

// Adds to the process's own counts, from any thread. A thread that counts all the time can keep
// Counters of its own instead.
void count(Counter counter, std::uint64_t amount = 1);
// The process's counts, added to `own`.
Counters withProcessCounts(Counters own);

}  // namespace hotframe
