// The one profile model: what ingest produces, a store keeps and a query reads. It is plain data.
#pragma once

#include <array>

#include "daemon/profile/dictionary.h"
#include "daemon/profile/request_stats.h"
#include "daemon/profile/units.h"
#include "proto/outcome.h"

namespace hotframe {

// The numbers are stored.
enum class ThreadState : std::uint8_t { kCpu = 0, kBlocked = 1, kRunnable = 2 };

inline constexpr std::array<std::string_view, 3> kStateNames{"cpu", "blocked", "runnable"};

inline std::string_view nameOf(ThreadState state) { return kStateNames.at(indexOf(state)); }

// The numbers are stored. Those below 64 are the agent protocol's.
enum class LossCause : std::uint8_t {
  kUnknown = 0,
  kBufferFull = 1,
  kNoDaemon = 2,
  kNotesFull = 3,
  kLateTick = 4,
  kProcessDied = 5,
  kUndelivered = 64,
  kOverloaded = 65,
  kStoreFailed = 66,
  kPerfLost = 67,
  kPerfThrottled = 68,
  kOverQuota = 69,
  kNotForwarded = 70,
  kEvicted = 71,
  kDaemonAway = 72,  // see absence.h
};

struct LossCauseInfo {
  LossCause cause;
  std::string_view name;
  std::string_view meaning;
};

// A cause from a later release is described as unknown.
const LossCauseInfo& describe(LossCause cause);

// The sum of the samples that have one stack and state, and began in one second. Its weight is of
// its context's measure, and its ticks say how many samples they were.
struct Sample {
  Second time;
  ContextId context{};
  StackId stack{};
  OpcodeId opcode{};
  ThreadState state{};
  Amount weight{};
  std::uint64_t ticks = 0;

  // Samples with one key add up. Stack blocks have them in its order.
  auto key() const { return std::tuple(stack, opcode, state, context, time); }
  void add(const Sample& more) {
    addTo(weight, more.weight);
    addTo(ticks, more.ticks);
  }

  bool operator==(const Sample&) const = default;
};

// Weight that should have been sampled, and requests that should have been counted.
struct Loss {
  Second time;
  ContextId context{};
  LossCause cause{};
  Amount weight{};
  std::uint64_t requests = 0;

  bool operator==(const Loss&) const = default;
};

// All the requests that ended in one second.
struct RequestTotal {
  Second time;
  ContextId context{};
  RequestStats stats;

  bool operator==(const RequestTotal&) const = default;
};

// How fast the machine computed while one context's CPU samples of one second were taken. The
// amounts add up, and none of them is time that anything took beyond those samples.
struct Speed {
  Second time;
  ContextId context{};
  Amount cpu{};    // the weight of those samples
  Amount work{};   // that times the speed: their weight on a machine whose speed is 1
  Amount error{};  // the standard error of one second's `work`

  bool operator==(const Speed&) const = default;
};

// One stretch of a request's timeline.
struct Step {
  Time start;
  Duration weight{};
  StackId stack{};
  ThreadState state{};

  bool operator==(const Step&) const = default;
};

inline std::string_view nameOf(Outcome outcome) { return kOutcomeNames.at(indexOf(outcome)); }

// For how long a store has a request. The numbers are stored.
enum class Keeping : std::uint8_t { kUntilDisplaced = 0, kAlways = 1, kBriefly = 2 };

// A whole request. Its time is in the samples and totals as well.
struct Request {
  static constexpr std::uint32_t kHighestStatus = 999;
  // Its failure and its growth come first among its steps, if it has them. See facts.h.
  static constexpr std::size_t kLeadingFacts = 2;

  std::string id;
  ContextId context{};
  std::string method;
  std::uint32_t status = 0;
  std::uint32_t pid = 0;
  Time start;
  Duration wall{};
  Duration cpu{};
  std::uint64_t peakMemoryBytes = 0;
  // Random. Those with the lowest draws are a fair sample, also after merging.
  std::uint32_t draw = 0;
  std::vector<Step> steps;
  // Sampled time for which the timeline had no room.
  Duration omitted{};
  // What its status does not tell.
  Outcome ending = Outcome::kOk;
  // As in proto/trace_id.h. They are those of all its steps.
  std::string traceId;
  std::string spanId;
  Keeping keeping = Keeping::kUntilDisplaced;

  bool isBrief() const { return keeping == Keeping::kBriefly; }
  Second end() const { return secondOf(start + wall); }
  Outcome outcome() const {
    return ending == Outcome::kOk && status >= 500 ? Outcome::kError : ending;
  }
  bool failed() const { return outcome() != Outcome::kOk; }
  // Leaves only the leading steps that may be facts.
  void dropTimeline();

  bool operator==(const Request&) const = default;
};

inline bool isSlower(const Request& a, const Request& b) {
  return std::tie(b.wall, a.start, a.id) < std::tie(a.wall, b.start, b.id);
}

inline bool isSame(const Request& a, const Request& b) {
  return std::tie(a.start, a.wall, a.draw, a.pid, a.id) ==
         std::tie(b.start, b.wall, b.draw, b.pid, b.id);
}

RequestTotal totalOf(const Request& request);

// For each service, route and window, these many requests of each outcome are kept.
inline constexpr std::chrono::seconds kRequestWindow = std::chrono::minutes(10);
inline constexpr std::size_t kSlowestRequests = 5;
inline constexpr std::size_t kRandomRequests = 3;

// The rivals have a `wall` and a `draw`, and are in the order in which they came. Between equals
// the earlier one wins.
template <typename Rival>
bool isDisplaced(const Rival& one, const std::vector<Rival>& among) {
  std::size_t slower = 0;
  std::size_t luckier = 0;
  for (const auto& rival : among) {
    slower += rival.wall > one.wall || (rival.wall == one.wall && &rival < &one) ? 1 : 0;
    luckier += rival.draw < one.draw || (rival.draw == one.draw && &rival < &one) ? 1 : 0;
  }
  return slower >= kSlowestRequests && luckier >= kRandomRequests;
}

struct Records {
  std::vector<Sample> samples;
  std::vector<Loss> losses;
  std::vector<RequestTotal> requestTotals;
  std::vector<Request> requests;
  std::vector<Speed> speeds;

  bool empty() const {
    return samples.empty() && losses.empty() && requestTotals.empty() && requests.empty() &&
           speeds.empty();
  }

  bool operator==(const Records&) const = default;
};

// Both ends are included.
struct Period {
  Second first = Second::max();
  Second last = Second::min();

  bool empty() const { return first > last; }
  void include(Second time) {
    first = std::min(first, time);
    last = std::max(last, time);
  }
  void include(const Period& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

Period periodOf(const Records& records);

// Calls `take` with a Loss for each record's time and requests. Losses keep their own causes.
void forEachAsLoss(const Records& records, LossCause cause, const auto& take) {
  for (const auto& sample : records.samples) {
    take(Loss{sample.time, sample.context, cause, sample.weight, 0});
  }
  for (const auto& total : records.requestTotals) {
    take(Loss{total.time, total.context, cause, {}, total.stats.count});
  }
  for (const auto& loss : records.losses) {
    take(loss);
  }
}

struct Profile {
  Dictionary dictionary;
  Records records;

  Period period() const { return periodOf(records); }
  // These three are for a profile of one measure, as an answer is.
  Amount sampled() const;
  Amount lost() const;
  std::uint64_t ticks() const;
  // These leave out the other measures.
  std::vector<Loss> lossesOfTime() const;
  std::uint64_t ticksOfTime() const;
  Duration sampledTime() const;
  Duration lostTime() const;

  bool operator==(const Profile&) const = default;
};

}  // namespace hotframe
