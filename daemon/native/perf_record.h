// The records of a data ring that tell us something, as plain values.
#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <variant>

#include "daemon/native/procfs.h"
#include "daemon/symbols/code_table.h"

namespace hotframe {

// What an event must ask for, with sample_id_all and mmap2, for its records to be read here.
inline constexpr std::uint64_t kSampleType = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID |
                                             PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                                             PERF_SAMPLE_CALLCHAIN;

struct PerfRecord {
  struct Sampled {
    bool inKernel;
    std::vector<std::uint64_t> chain;  // in user space, leaf first
  };
  struct Named {
    std::string name;
    bool byExec;
  };
  // A thread, or a process if the parent is another.
  struct Forked {
    std::uint32_t parent;
    std::uint32_t parentThread;
  };
  struct Exited {};
  struct Lost {
    std::uint64_t records;
  };
  struct Throttled {
    bool begins;
    std::uint64_t stream;
  };

  CodeTime time;
  std::uint32_t pid = 0;
  std::uint32_t thread = 0;
  std::uint32_t cpu = 0;
  std::uint64_t event = 0;  // the id of the event that was opened, not of an inherited copy
  std::variant<Sampled, Mapping, Named, Forked, Exited, Lost, Throttled> what;
};

// None for other types, and for a record that is too short for its type or has an impossible time.
std::optional<PerfRecord> parseRecord(std::string_view bytes);

}  // namespace hotframe
