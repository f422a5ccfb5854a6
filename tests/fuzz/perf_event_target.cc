// The records of a perf_event ring, through the process tree to named stacks. A wrapped field is a
// record whose size is put right.
#include <cstring>

#include "daemon/native/process_tree.h"
#include "daemon/native/rings.h"
#include "daemon/native/stack_namer.h"
#include "daemon/symbols/jit_symbols.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/target.h"

namespace hotframe::fuzz {
namespace {

std::string withRightSize(std::string record) {
  record.resize(std::max<std::size_t>(8, (record.size() + 7) / 8 * 8));
  const auto size = static_cast<std::uint16_t>(record.size());
  std::memcpy(record.data() + offsetof(perf_event_header, size), &size, sizeof size);
  return record;
}

// The tree looks at the processes and files that records name, so these must not exist.
void disarm(PerfRecord& record) {
  constexpr std::uint32_t kPastAnyPid = 1U << 30;
  record.pid |= kPastAnyPid;
  record.thread |= kPastAnyPid;
  if (auto* fork = std::get_if<PerfRecord::Forked>(&record.what)) {
    fork->parent |= kPastAnyPid;
    fork->parentThread |= kPastAnyPid;
  } else if (auto* mapping = std::get_if<Mapping>(&record.what);
             mapping != nullptr && mapping->path != "[vdso]" &&
             (isSymbolFile(mapping->path) || !isAnonymousMapping(mapping->path))) {
    mapping->path.insert(0, "/dev/null/");
  }
}

void nameSamples(ProcessTree& tree) {
  Interner interner;
  JitSymbols sent({});
  Problems problems;
  StackNamer namer(interner, sent, problems);
  for (Program& program : tree.programs()) {
    program.held.takeRecent(kForever, [&](const Tick& tick, const Chain& chain) {
      insist(tick.weight >= Duration(), "a sample's weight is not negative");
      insist(namer.name(program, tick, chain).stack != StackId{}, "a sample gets a stack");
      return true;
    });
  }
  for (const ProcessTree::Gap& gap : tree.takeGaps()) {
    insist(gap.weight >= Duration(), "lost time is not negative");
  }
}

bool runPerfEvent(std::string_view input) {
  std::string bytes(std::size_t{1} << 12, '\0');
  perf_event_mmap_page page{};
  page.data_head = page.data_tail = bytes.size() - input.size() % 32 * 8;
  DataRing ring(page, bytes);
  ProcessTree tree({std::chrono::milliseconds(10),
                    input.size() % 2 == 0,
                    [](const std::string& name, const std::string&) { return name; },
                    {1 << 20, 1 << 20}});
  bool whole = true;
  for (const Field& field : splitFields(input)) {
    const std::string written =
        (field.tag == Field::kWrapped ? withRightSize(field.bytes) : field.bytes)
            .substr(0, bytes.size());
    // The kernel moves the head by whole words.
    for (std::size_t i = 0; i < written.size() / 8 * 8; ++i) {
      bytes[page.data_head++ % bytes.size()] = written[i];
    }
    const bool sound = ring.drain([&](std::string_view recordBytes) {
      auto record = parseRecord(recordBytes);
      whole = whole && record;
      if (record) {
        disarm(*record);
        tree.apply(std::move(*record));
      }
    });
    whole = whole && sound;
    insist(page.data_tail == page.data_head, "the ring is emptied");
  }
  nameSamples(tree);
  return whole;
}

// Only the kernel writes these. Two numbers of 32 bits make one word.
Field recordOf(std::uint32_t type, std::uint16_t misc, std::vector<std::uint64_t> words,
               std::string text = "") {
  constexpr std::uint64_t kTask = 7 | std::uint64_t{7} << 32;
  const auto bytesOf = [](const std::vector<std::uint64_t>& all) {
    return std::string(reinterpret_cast<const char*>(all.data()), 8 * all.size());
  };
  words.insert(words.begin(), type | std::uint64_t{misc} << 32);
  text.resize(text.empty() ? 0 : text.size() / 8 * 8 + 8);
  return {Field::kWrapped,
          withRightSize(bytesOf(words) + text +
                        (type == PERF_RECORD_SAMPLE ? "" : bytesOf({kTask, 1000, 0, 1})))};
}

Seeds perfEventSeeds() {
  constexpr std::uint64_t kBoth = 1 | std::uint64_t{1} << 32;
  constexpr std::uint64_t kChildOfSeven = 8 | std::uint64_t{7} << 32;
  const auto sample = [&](std::uint64_t pid) {
    return recordOf(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                    {1, pid * kBoth, 2000, 0, 4, PERF_CONTEXT_USER, 0x1010, 0x5010, 0x9000});
  };
  const auto map = [&](std::uint64_t start, const char* path) {
    return recordOf(PERF_RECORD_MMAP2, 0, {7 * kBoth, start, 0x1000, 0, 0, 0, 0, 5}, path);
  };
  const Field exec = recordOf(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, {7 * kBoth}, "node");
  return {joinFields({exec, map(0x1000, "/bin/node"), map(0x5000, "//anon"), sample(7),
                      recordOf(PERF_RECORD_FORK, 0, {kChildOfSeven, kChildOfSeven, 1500}),
                      sample(8), recordOf(PERF_RECORD_EXIT, 0, {8 * kBoth, 8 * kBoth, 3000})}),
          joinFields({exec, map(0x1000, "/tmp/jit-7.dump"), map(0x5000, "[vdso]"), sample(7),
                      recordOf(PERF_RECORD_LOST, 0, {1, 5}),
                      recordOf(PERF_RECORD_THROTTLE, 0, {1000, 1, 2}),
                      recordOf(PERF_RECORD_UNTHROTTLE, 0, {1000, 1, 2})})};
}

}  // namespace

Target perfEventTarget() { return {"perf_event", runPerfEvent, perfEventSeeds, true}; }

}  // namespace hotframe::fuzz
