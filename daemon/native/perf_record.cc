#include "daemon/native/perf_record.h"

#include <cstring>

namespace hotframe {
namespace {

// What stands at the end of every record except a sample.
struct Trailer {
  std::uint32_t pid, thread;
  std::int64_t time;
  std::uint32_t cpu, reserved;
  std::uint64_t event;
};

struct SampleBody {
  std::uint64_t event;
  std::uint32_t pid, thread;
  std::int64_t time;
  std::uint32_t cpu, reserved;
  std::uint64_t depth;
};

struct MmapBody {
  std::uint32_t pid, thread;
  std::uint64_t start, size, fileOffset;
  std::uint32_t major, minor;
  std::uint64_t inode, generation;
  std::uint32_t protection, flags;
};

struct CommBody {
  std::uint32_t pid, thread;
};

struct TaskBody {
  std::uint32_t pid, parent, thread, parentThread;
};

struct LostBody {
  std::uint64_t event, records;
};

struct ThrottleBody {
  std::uint64_t time, event, stream;
};

template <typename Body>
bool takeBody(std::string_view& bytes, Body& body) {
  if (bytes.size() < sizeof body) {
    return false;
  }
  std::memcpy(&body, bytes.data(), sizeof body);
  bytes.remove_prefix(sizeof body);
  return true;
}

std::string paddedText(std::string_view bytes) {
  return std::string(bytes.substr(0, bytes.find('\0')));
}

std::optional<PerfRecord> parseSample(const perf_event_header& header, std::string_view bytes) {
  SampleBody body{};
  if (!takeBody(bytes, body) || body.depth > bytes.size() / sizeof(std::uint64_t)) {
    return std::nullopt;
  }
  PerfRecord::Sampled sample{(header.misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
                             PERF_RECORD_MISC_USER};
  sample.chain.reserve(body.depth);
  // The chain's parts each open with a marker. A later "marker" is garbage from the user's stack.
  bool inUser = false;
  for (std::uint64_t i = 0, address = 0; i < body.depth && takeBody(bytes, address); ++i) {
    if (inUser) {
      sample.chain.push_back(address);
    }
    inUser = inUser || address == PERF_CONTEXT_USER;
  }
  return PerfRecord{CodeTime(CodeTime::duration(body.time)),
                    body.pid,
                    body.thread,
                    body.cpu,
                    body.event,
                    std::move(sample)};
}

std::optional<PerfRecord> parseAnyRecord(std::string_view bytes) {
  perf_event_header header{};
  if (takeBody(bytes, header) && header.type == PERF_RECORD_SAMPLE) {
    return parseSample(header, bytes);
  }
  if (bytes.size() < sizeof(Trailer)) {
    return std::nullopt;
  }
  Trailer trailer{};
  std::memcpy(&trailer, bytes.end() - sizeof trailer, sizeof trailer);
  bytes.remove_suffix(sizeof trailer);
  // The trailer names the thread that was running, which need not be the one that is meant.
  const auto about = [&](const auto& subject, auto what) {
    return PerfRecord{CodeTime(CodeTime::duration(trailer.time)),
                      subject.pid,
                      subject.thread,
                      trailer.cpu,
                      trailer.event,
                      std::move(what)};
  };

  if (MmapBody map{}; header.type == PERF_RECORD_MMAP2 && takeBody(bytes, map)) {
    return about(map, Mapping{map.start, map.start + map.size, map.fileOffset, map.inode,
                              paddedText(bytes)});
  }
  if (CommBody comm{}; header.type == PERF_RECORD_COMM && takeBody(bytes, comm)) {
    return about(comm, PerfRecord::Named{paddedText(bytes),
                                         (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0});
  }
  if (TaskBody task{}; header.type == PERF_RECORD_FORK && takeBody(bytes, task)) {
    return about(task, PerfRecord::Forked{task.parent, task.parentThread});
  }
  if (TaskBody task{}; header.type == PERF_RECORD_EXIT && takeBody(bytes, task)) {
    return about(task, PerfRecord::Exited{});
  }
  if (LostBody lost{}; header.type == PERF_RECORD_LOST && takeBody(bytes, lost)) {
    return about(trailer, PerfRecord::Lost{lost.records});
  }
  const bool begins = header.type == PERF_RECORD_THROTTLE;
  if (ThrottleBody throttle{};
      (begins || header.type == PERF_RECORD_UNTHROTTLE) && takeBody(bytes, throttle)) {
    return about(trailer, PerfRecord::Throttled{begins, throttle.stream});
  }
  return std::nullopt;
}

}  // namespace

std::optional<PerfRecord> parseRecord(std::string_view bytes) {
  // No machine has been up for this long, and below it sums and differences cannot overflow.
  constexpr CodeTime kLongestUptime(std::chrono::years(100));
  auto record = parseAnyRecord(bytes);
  if (record && (record->time < CodeTime() || record->time > kLongestUptime)) {
    record.reset();
  }
  return record;
}

}  // namespace hotframe
