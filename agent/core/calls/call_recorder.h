// Counts and times one thread's calls, in order until a span has made too many, and in sums after
// that. Only the sampled thread uses it, and it never waits.
#pragma once

#include <utility>

#include "agent/core/calls/call_names.h"
#include "agent/core/calls/call_table.h"
#include "agent/core/sampling/event_ring.h"

namespace hotframe::agent {

// What is called, and from where. It may be kept: once its names are void it counts as [other].
struct CallSite {
  ring::CallStack stack{};
  FunctionId sampled = FunctionId::kNone;  // the marker in stacks
  std::uint32_t names = 0;                 // whose ids these are
};

struct CallAmount {
  Instant first;
  Nanos time;
  std::uint32_t calls;  // 0 for the rest of a call that has been counted
  bool failed;
};

class CallRecorder {
 public:
  class Outlet {
   public:
    // That of the calls which are made now. None while the ring has no room to announce it.
    virtual std::optional<std::uint32_t> announcedEpoch() noexcept = 0;
    virtual bool putCalls(std::string_view entries, std::uint32_t generation) noexcept = 0;

   protected:
    ~Outlet() = default;
  };

  // Between the start and the end of a call.
  struct Timing {
    Instant start;
    Nanos countedBefore;
  };

  CallRecorder(ring::Calls& memory, const EventRing& events, Outlet& outlet);

  CallNames& names() noexcept { return names_; }
  // Has the subject's marker, and no frames yet. It may void the ids of earlier sites.
  CallSite siteOf(const CallSubject& subject, SpeltNames* spelt = nullptr);
  bool isValid(const CallSite& site) const noexcept { return site.names == namesNumber_; }

  // Which of the span's calls from that site this is to be, from 1. It stops counting at 255.
  unsigned ordinalAt(const CallSite& site) noexcept;
  void addLoop(const CallSite& site, Frame loop) noexcept;

  // If the process dies before `stop`, the daemon counts a call that has failed, or with `calls` 0
  // the rest of one.
  Timing start(const CallSite& site, std::uint32_t calls) noexcept;
  // The time since the start, less that of other calls meanwhile, as in a callback.
  Nanos stop(const Timing& timing) noexcept;
  void add(const CallSite& site, const CallAmount& amount) noexcept;
  // For the tally of errors. If the process dies, the daemon adds them.
  auto& repeatedErrors() noexcept { return memory_.errors; }

  // Before the thread changes its span or its labels.
  void flush() noexcept;
  void beginSpan() noexcept;
  // Spans that take turns each have their own sum of the time that has been counted.
  Nanos exchangeCounted(Nanos counted) noexcept { return std::exchange(counted_, counted); }

 private:
  struct Tally {
    ring::CallStack stack;
    std::uint32_t round;
    std::uint16_t slot;  // where in the table it was last
    std::uint8_t ordinal;
  };

  ring::CallStack stackOf(const CallSite& site) const noexcept;
  Tally& tallyOf(const ring::CallStack& stack) noexcept;
  void store(const ring::CallEntry& entry, std::uint16_t& slot) noexcept;
  bool merge(const ring::CallEntry& entry, std::uint16_t slot) noexcept;
  void put(CallTable::Entries entries) noexcept;
  void putTable() noexcept;
  void renewNames() noexcept;

  ring::OpenCalls& memory_;
  const EventRing& events_;
  Outlet& outlet_;
  CallTable table_{memory_};
  std::uint32_t namesNumber_;
  Instant nextRenewal_{};
  EventRing::Position endOfOlderNames_ = 0;  // no event after it has them
  Nanos counted_{};
  std::uint32_t round_ = 1;  // a tally of another is free
  std::uint32_t runsLeft_ = 0;
  std::uint16_t latest_ = 0;  // the slot of the last call
  std::array<Tally, 512> tallies_{};
  CallNames names_;
};

}  // namespace hotframe::agent
