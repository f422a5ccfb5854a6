// The ring buffer through which a sampled thread passes its events to the agent's collector.
//
// It is a memfd, and the daemon holds a read-only descriptor of it. Before each batch, the
// collector records in it how far it has read. If the process dies, the daemon reads the rest. So
// never put anything here that may not leave the process, and check every size and index that you
// read from it.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "proto/call_kind.h"
#include "proto/framing.h"
#include "proto/outcome.h"

namespace hotframe::ring {

// Changes with anything in this file. A daemon leaves a ring of another layout alone.
inline constexpr std::uint32_t kLayout = 8;

// Points in time are those of the process's CLOCK_MONOTONIC.
using Nanos = std::chrono::nanoseconds;
using Instant = std::chrono::steady_clock::time_point;

template <typename T>
std::string_view bytesOf(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Bytes that are missing read as zero.
template <typename T>
T fromBytes(std::string_view bytes) {
  T value{};
  if (bytes.size() >= sizeof value) {
    std::memcpy(&value, bytes.data(), sizeof value);
  }
  return value;
}

// Each has the parts named beside it. Labels are packed as for takeLabel.
enum class EventType : std::uint16_t {
  kGrouping,    // the configured service, labels and root
  kScript,      // the real path of the request's script
  kBegin,       // SpanStart, method, request id, route (zeros once a kRoute has followed)
  kRoute,       // the route of the whole span; a word if a framework offered it
  kLabels,      // all the application's labels; their epoch
  kMarks,       // of the whole span: SpanMarks, trace id, span id
  kRequestEnd,  // RequestOutcome
  kSample,      // SampleHead, opcode, frames from the leaf as for takeFrame
  kRoot,        // in a checkpoint: its path and a slash, release, whose script it is, service
  kCalls,       // CallEntries of the present span and labels; the generation of their names
  // ReadingHead, frames as in a kSample, its own route if it has one. Otherwise it is of the
  // present span and labels.
  kReading,
  kSpanEnd,  // SpanClocks. A span that is too short to wait in has none.
};

// A thread's busy time is a series of spans: web requests, jobs, and the stretches of a script
// that are neither. Only those that end with kRequestEnd count as requests.
struct SpanStart {
  std::uint64_t number;
  Instant time;
  std::uint32_t epoch;
  std::uint32_t routeSource;
};

struct SpanMarks {
  Nanos watchInterval{};  // zero unless it is watched
  std::uint64_t keep = 0;
};

struct RequestOutcome {
  std::uint64_t number;
  Instant start;
  Nanos wall;
  Nanos cpu;
  std::uint64_t peakMemory;
  std::uint32_t status;
  Outcome outcome;
  std::int64_t memoryGrowth;
};

// What a span has taken so far, by the thread's clocks.
struct SpanClocks {
  Nanos computed;
  Nanos waited;  // for anything, a core too
  // Counts the times that ticks were lost or paused. Samples cannot add up across those.
  std::uint64_t gaps;
};

struct SampleHead {
  Instant first;
  Nanos weight;
  std::uint64_t span;
  std::uint64_t address;
  std::uint32_t ticks;
  std::uint32_t epoch;
  std::uint64_t state;
  SpanClocks clocks;
};

// What the thread finds out by itself, beside ticks and calls: a sample of a measure, or a fact
// about its request. agent.proto says what the facts are.
enum class Reading : std::uint32_t {
  kAllocated,
  kAllocations,
  kRetained,
  kRetainedBlocks,
  kErrors,
  kFailure,
  kHeapSize,
  kHeapGrowth,
  kDenied,
  kObjects
};

// As a wire::Measured has it.
struct ReadingRow {
  std::string_view measure;  // empty for a fact
  std::uint32_t unit;
  std::uint32_t fact = 0;
  bool isLevel = false;
};
inline constexpr std::uint32_t kBytes = 1;
inline constexpr std::uint32_t kCount = 2;
inline constexpr std::array<ReadingRow, 10> kReadings{{{"allocated", kBytes},
                                                       {"allocations", kCount},
                                                       {"retained", kBytes, 0, true},
                                                       {"retained_blocks", kCount, 0, true},
                                                       {"errors", kCount},
                                                       {"", kCount, 1},
                                                       {"", kBytes, 2},
                                                       {"", kBytes, 3},
                                                       {"", kBytes, 4},
                                                       {"", kBytes, 5}}};

struct ReadingHead {
  Reading what;
  std::uint32_t count = 1;
  std::uint64_t amount = 0;
  std::uint64_t levelSeconds = 0;  // for how long a level held
  Instant time{};
  std::uint64_t hasOwnRoute = 0;  // and is of no span
};

inline constexpr std::size_t kMaxParts = 4;

struct EventHead {
  EventType type;
  std::array<std::uint16_t, kMaxParts> sizes;
};

struct Event {
  EventType type;
  std::array<std::string_view, kMaxParts> parts;
  std::string_view whole;
};

inline std::size_t sizeOfEvent(std::initializer_list<std::string_view> parts) {
  std::size_t size = sizeof(EventHead);
  for (const std::string_view part : parts) {
    size += part.size();
  }
  return size;
}

inline void writeEvent(EventType type, std::initializer_list<std::string_view> parts, char* out) {
  EventHead head{type, {}};
  char* next = out + sizeof head;
  for (std::size_t index = 0; const std::string_view part : parts) {
    head.sizes[index++] = static_cast<std::uint16_t>(part.size());
    next += part.copy(next, part.size());
  }
  std::memcpy(out, &head, sizeof head);
}

// The event that `bytes` begin with, unless they end before it does.
inline std::optional<Event> readEvent(std::string_view bytes) {
  const auto head = fromBytes<EventHead>(bytes);
  Event event{head.type, {}, {}};
  std::size_t size = sizeof head;
  for (std::size_t i = 0; i < kMaxParts; ++i) {
    if (size + head.sizes[i] > bytes.size()) {
      return std::nullopt;
    }
    event.parts[i] = {bytes.data() + size, head.sizes[i]};
    size += head.sizes[i];
  }
  event.whole = bytes.substr(0, size);
  return event;
}

// A key and a value, each after one byte with its size.
inline std::pair<std::string_view, std::string_view> takeLabel(std::string_view& packed) {
  const auto takeText = [&packed] {
    if (packed.empty()) {
      return packed;
    }
    const std::string_view text = packed.substr(1, static_cast<unsigned char>(packed.front()));
    packed.remove_prefix(1 + text.size());
    return text;
  };
  const std::string_view key = takeText();
  return {key, takeText()};
}

// A frame is two bytes for its function, and its line as a protobuf varint.
inline constexpr std::size_t kMaxFrameBytes = 7;

inline char* writeFrame(std::uint16_t function, std::uint32_t line, char* out) {
  std::memcpy(out, &function, sizeof function);
  out += sizeof function;
  for (; line > 0x7f; line >>= 7) {
    *out++ = static_cast<char>(line | 0x80);
  }
  *out++ = static_cast<char>(line);
  return out;
}

inline std::pair<std::uint16_t, std::uint32_t> takeFrame(std::string_view& frames) {
  const auto function = fromBytes<std::uint16_t>(frames);
  std::uint32_t line = 0;
  std::size_t size = sizeof function;
  for (int shift = 0; size < frames.size() && size < kMaxFrameBytes; shift += 7) {
    const auto byte = static_cast<unsigned char>(frames[size++]);
    line |= std::uint32_t{byte & 0x7fU} << shift;
    if (byte <= 0x7f) {
      break;
    }
  }
  frames.remove_prefix(size < frames.size() ? size : frames.size());
  return {function, line};
}

// The first function of a class and a file is the home of the others. They store only the end of
// their names, and it stores its name, the sizes of its class and file, and those.
struct FunctionEntry {
  std::uint32_t offset;  // in the texts
  std::uint32_t firstLine;
  std::uint16_t home;
  std::uint16_t sharedSize;  // of the start of its name, with its home's
  std::uint16_t ownSize;
  std::uint16_t kind;
};
using HomeSizes = std::array<std::uint16_t, 2>;

struct FunctionsUsed {
  std::uint32_t count;
  std::uint32_t textBytes;
};

// They are numbered from 1. Paths are absolute, also inside names.
template <std::size_t Most, std::size_t TextBytes>
struct FunctionsOf {
  static constexpr std::size_t kMost = Most;
  static constexpr std::size_t kTextBytes = TextBytes;

  FunctionsUsed used;
  std::array<FunctionEntry, kMost> entries;
  std::array<char, kTextBytes> texts;
};

// Those that the samples refer to.
using Functions = FunctionsOf<60'000, std::size_t{1792} << 10>;

struct Function {
  std::string name{};
  std::string className{};
  std::string file{};
  std::uint32_t firstLine = 0;
  std::uint16_t kind = 0;
};

// Takes the root off a path, or off the paths inside a name such as {closure:/app/a.php:3}.
inline std::string withoutRoot(std::string_view root, std::string_view text) {
  std::string result;
  for (std::size_t at = 0; !root.empty() && (at = text.find(root, at)) != text.npos;) {
    const std::string_view before = text.substr(0, at);
    if (at == 0 || before.ends_with(':') || before.ends_with("://")) {
      result += before;
      text.remove_prefix(at + root.size());
      at = 1;
    } else {
      ++at;
    }
  }
  result += text;
  return result;
}

// The name, class and file of a home. Each is cut where the texts end.
inline std::array<std::string_view, 3> textsOfHome(const FunctionEntry& home,
                                                   std::string_view texts) {
  const auto take = [&texts](std::size_t size) {
    const std::string_view taken = texts.substr(0, size);
    texts.remove_prefix(taken.size());
    return taken;
  };
  take(home.offset);
  const std::string_view name = take(home.ownSize);
  const auto sizes = fromBytes<HomeSizes>(take(sizeof(HomeSizes)));
  const std::string_view className = take(sizes[0]);
  return {name, className, take(sizes[1])};
}

// With its paths relative to `root`. None if there is no such function.
inline std::optional<Function> readFunction(std::span<const FunctionEntry> entries,
                                            std::string_view texts, std::size_t number,
                                            std::string_view root) {
  if (number - 1 >= entries.size()) {
    return std::nullopt;
  }
  const FunctionEntry& entry = entries[number - 1];
  if (std::size_t{entry.home} - 1 >= entries.size() || entry.offset > texts.size()) {
    return std::nullopt;
  }
  const auto [homeName, className, file] = textsOfHome(entries[entry.home - 1], texts);
  std::string name(homeName.substr(0, entry.sharedSize));
  name += texts.substr(entry.offset, entry.ownSize);
  return Function{withoutRoot(root, name), withoutRoot(root, className), withoutRoot(root, file),
                  entry.firstLine, entry.kind};
}

// Functions in Calls::names, or 0 for a frame that is left out.
struct CallStack {
  std::uint16_t marker = 0;
  std::uint16_t builtIn = 0;
  std::uint16_t caller = 0;
  CallKind kind = CallKind::kSql;
  std::uint32_t line = 0;  // the caller's

  bool operator==(const CallStack&) const = default;
};

// Calls `take` with the index, function and line of each frame from the leaf. Returns their number.
template <typename Take>
std::size_t forEachFrame(const CallStack& stack, const Take& take) {
  std::size_t index = 0;
  take(index++, stack.marker, 0U);
  if (stack.builtIn != 0) {
    take(index++, stack.builtIn, 0U);
  }
  if (stack.caller != 0) {
    take(index++, stack.caller, stack.line);
  }
  return index;
}

// The field of wire::Calls that an entry goes into.
enum class CallRole : std::uint32_t { kRun, kSum, kLoop };

struct CallEntry {
  CallStack stack;
  CallRole role;
  Instant first;
  Nanos time;
  std::uint32_t calls;
  std::uint32_t failed;
};

struct CallTotals {
  std::uint64_t calls;
  std::uint64_t failed;
  Nanos::rep time;
};

// Those of one place. The thread only adds to `count`, which wraps around. It or the collector
// takes what is new, and the thread does so before it gives the slot to another place.
struct RepeatedErrors {
  CallStack stack;
  std::uint32_t generation;
  std::uint32_t count;
  std::uint32_t taken;
};

// The calls of the present span that are in no event yet.
struct OpenCalls {
  std::uint64_t state;  // the agent's own
  // Unless it is 0, the entries count only if the ring's events still end there.
  std::uint64_t voidAfter;
  std::uint32_t count;
  std::uint32_t generation;
  CallEntry running;  // the call that the thread is in, unless its `first` is 0
  // Of any span, by kind: what was dropped on its way.
  std::array<CallTotals, kCountedKinds.size()> unnamed;
  std::array<CallEntry, 384> entries;
  std::array<RepeatedErrors, 128> errors;
};

using CallFunctions = FunctionsOf<4096, std::size_t{512} << 10>;

struct Calls {
  OpenCalls open;
  // By generation, in turn. The older stays until no event refers to it.
  std::array<CallFunctions, 2> names;
};

struct Amount {
  Nanos::rep weight;
  std::uint64_t requests;
};

// How far the collector has got. It writes the one that is not in force, and then switches.
struct Checkpoint {
  std::uint64_t position;  // the events before it are accounted for in the next two
  Amount sent;             // by the whole process, as in the History of a Hello
  Amount dropped;          // from this ring for want of a daemon, and not reported yet
  Instant time;
  Nanos timeOfDay;
  std::uint32_t isPaused;
  std::uint32_t stateBytes;
  // The events that are still in force at the position, and a kRoot. A kSample among them has the
  // stack of a wait that went on, and stands for no time.
  std::array<char, std::size_t{28} << 10> state;
};

inline constexpr Nanos kLongestDoze = std::chrono::seconds(2);

// Each line of the cache has one kind of writer.
struct Head {
  // The sampled thread.
  alignas(64) std::uint64_t end;  // counts the bytes of all events so far
  std::uint64_t request;          // the span that it is in, if that counts as a request
  std::uint64_t requestsAside;    // that wait for their turn, as in suspended fibers
  // Whoever takes or reads notes.
  alignas(64) Instant lastTick;
  Nanos::rep unreadWeight;  // of the ticks that are not samples yet
  // Unless it is 0, the thread is in a long wait and takes no ticks. Its time from then on is in no
  // sample yet, and the process shows no sign of life for up to kLongestDoze.
  Instant dozingSince;
  // Any thread: what is yet to be reported as lost, by wire::LossCause.
  alignas(64) std::array<Amount, 5> losses;
  // The same for measures, by Reading. A level counts times its seconds.
  std::array<std::array<std::uint64_t, kReadings.size()>, 3> lostReadings;
  // The collector.
  alignas(64) std::uint32_t checkpoint;
  // As in the Ring message. A process that hangs up and lives on changes it first.
  std::uint32_t connection;
};

// An event never wraps. One that starts near the end runs on into the spare room behind it, while
// its size still counts against the start of the ring.
inline constexpr std::size_t kRingBytes = std::size_t{512} << 10;
inline constexpr std::size_t kMaxEventBytes = std::size_t{16} << 10;

struct Memory {
  Head head;
  std::array<Checkpoint, 2> checkpoints;
  std::array<char, kRingBytes + kMaxEventBytes> events;
  Functions functions;
  Calls calls;
};

// Both sides must agree on these, also if one is a 32-bit process.
static_assert(sizeof(SpanStart) == 24 && sizeof(RequestOutcome) == 56 && sizeof(SampleHead) == 72);
static_assert(sizeof(EventHead) == 10 && sizeof(FunctionEntry) == 16 && sizeof(Head) == 512);
static_assert(sizeof(Checkpoint) == 28'736 && sizeof(Memory) == 4'591'936);
static_assert(sizeof(CallEntry) == 40 && sizeof(OpenCalls) == 18'592 && sizeof(ReadingHead) == 40);

}  // namespace hotframe::ring
