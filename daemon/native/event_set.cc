#include "daemon/native/event_set.h"

#include <poll.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <set>

namespace hotframe {
namespace {

// The first is what the kernel lets any user lock for each CPU.
constexpr std::size_t kLargestRing = std::size_t{512} << 10;
constexpr std::size_t kSmallestRing = std::size_t{64} << 10;

perf_event_attr disabledOnMonotonicClock() {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
  attributes.disabled = attributes.exclude_kernel = attributes.exclude_hv = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

std::uint64_t lostBy(const std::vector<PerfEvent>& events) {
  std::uint64_t lost = 0;
  for (const PerfEvent& event : events) {
    lost += event.lostRecords();
  }
  return lost;
}

}  // namespace

EventSet::EventSet(Duration interval, std::optional<SampledEvent> choice) {
  for (std::size_t bytes = kLargestRing; rings_.empty(); bytes /= 2) {
    try {
      openRings(bytes);
    } catch (const PerfError& error) {
      if (error.code != EPERM || bytes == kSmallestRing) {
        throw;
      }
    }
  }
  choose(interval, choice);
}

// A ring belongs to an event of our own that counts nothing, so it outlasts any sampled process.
void EventSet::openRings(std::size_t bytes) {
  perf_event_attr attributes = disabledOnMonotonicClock();
  attributes.watermark = 1;
  attributes.wakeup_watermark = static_cast<std::uint32_t>(bytes / 4);
  std::vector<Ring> rings;
  for (int cpu = 0; cpu < ::sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    try {
      rings.push_back({cpu, PerfEvent(attributes, ::getpid(), cpu)});
      rings.back().owner.mapData(bytes);
    } catch (const PerfError& error) {
      if (error.code != ENODEV || cpu == 0) {  // which stands for "offline"
        throw;
      }
    }
  }
  rings_ = std::move(rings);
}

void EventSet::choose(Duration interval, std::optional<SampledEvent> choice) {
  perf_event_attr clock = disabledOnMonotonicClock();
  clock.config = PERF_COUNT_SW_CPU_CLOCK;
  clock.sample_period = interval.count();
  clock.sample_type = kSampleType;
  clock.inherit = clock.sample_id_all = clock.exclude_callchain_kernel = 1;
  clock.mmap = clock.mmap2 = clock.comm = clock.comm_exec = clock.task = 1;
  perf_event_attr cycles = clock;
  cycles.type = PERF_TYPE_HARDWARE;
  cycles.config = PERF_COUNT_HW_CPU_CYCLES;
  cycles.freq = 1;
  cycles.sample_freq = std::chrono::seconds(1) / interval;

  // Only the kernel knows what it allows, so ask for the best and settle for less.
  std::vector<perf_event_attr> wishes;
  // A whole number of samples a second cannot stand for a long interval.
  if (choice ? choice == SampledEvent::kCycles : cycles.sample_freq >= 50) {
    wishes.push_back(cycles);
  }
  if (choice != SampledEvent::kCycles) {
    wishes.push_back(clock);
  }
  std::exception_ptr refusal;
  for (const perf_event_attr& wish : wishes) {
    for (const bool userOnly : {false, true}) {
      for (const bool countsLost : {true, false}) {
        attributes_ = wish;
        attributes_.exclude_kernel = userOnly;
        attributes_.read_format = countsLost ? PERF_FORMAT_LOST : 0;
        try {
          openOnEachCpu(attributes_, 0);
          return;
        } catch (const PerfError&) {
          refusal = std::current_exception();
        }
      }
    }
  }
  std::rethrow_exception(refusal);
}

SampledEvent EventSet::event() const {
  return attributes_.type == PERF_TYPE_HARDWARE ? SampledEvent::kCycles : SampledEvent::kCpuClock;
}

std::vector<PerfEvent> EventSet::openOnEachCpu(const perf_event_attr& attributes,
                                               pid_t thread) const {
  std::vector<PerfEvent> events;
  for (const Ring& ring : rings_) {
    events.emplace_back(attributes, thread, ring.cpu).shareRingOf(ring.owner);
  }
  return events;
}

void EventSet::followSpawned() {
  perf_event_attr attributes = attributes_;
  attributes.enable_on_exec = 1;
  threads_.push_back(openOnEachCpu(attributes, 0));
}

void EventSet::follow(std::uint32_t pid) {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  // Enabled from the start, or a thread could inherit a copy that enabling then misses.
  perf_event_attr attributes = attributes_;
  attributes.disabled = 0;
  std::vector<std::vector<PerfEvent>> opened;
  std::set<std::uint32_t> seen;
  // The second pass finds the threads that were started by one that had no event yet.
  for (int pass = 0; pass < 2; ++pass) {
    for (const std::uint32_t thread : readThreads(pid)) {
      if (!seen.insert(thread).second) {
        continue;
      }
      // The other half is for files, and for a daemon's agents.
      if ((threads_.size() + opened.size() + 1) * rings_.size() > descriptors.rlim_cur / 2) {
        throw explainOpenFailure(EMFILE, attributes, static_cast<pid_t>(pid), {});
      }
      try {
        opened.push_back(openOnEachCpu(attributes, static_cast<pid_t>(thread)));
      } catch (const PerfError& error) {
        if (error.code != ESRCH) {
          throw;
        }
      }
    }
  }
  if (opened.empty()) {
    throw explainOpenFailure(ESRCH, attributes, static_cast<pid_t>(pid), {});
  }
  std::ranges::move(opened, std::back_inserter(threads_));
}

void EventSet::closeEnded() {
  std::erase_if(threads_, [this](const std::vector<PerfEvent>& events) {
    const bool ended = events.front().hasEnded();
    lostByClosed_ += ended ? lostBy(events) : 0;
    return ended;
  });
}

void EventSet::disable() const {
  for (const auto& events : threads_) {
    std::ranges::for_each(events, &PerfEvent::disable);
  }
}

std::uint64_t EventSet::lostRecords() const {
  std::uint64_t lost = lostByClosed_;
  for (const auto& events : threads_) {
    lost += lostBy(events);
  }
  return lost;
}

void EventSet::read(std::chrono::milliseconds timeout, std::vector<PerfRecord>& records) {
  std::vector<pollfd> rings;
  rings.reserve(rings_.size());
  for (const Ring& ring : rings_) {
    rings.push_back({ring.owner.descriptor(), POLLIN});
  }
  ::poll(rings.data(), rings.size(), static_cast<int>(timeout.count()));
  for (Ring& ring : rings_) {
    const bool whole = ring.owner.data().drain([&](std::string_view bytes) {
      if (auto record = parseRecord(bytes)) {
        records.push_back(std::move(*record));
      }
    });
    if (!whole) {
      records.push_back({.time = CodeTime::clock::now(), .what = PerfRecord::Lost{1}});
    }
  }
}

}  // namespace hotframe
