#include "daemon/native/jit_files.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "daemon/native/tsc_clock.h"
#include "daemon/symbols/jitdump_reader.h"
#include "daemon/symbols/process_code.h"
#include "daemon/symbols/symbol_file.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {

struct JitFiles::File {
  File(Shelf& owner, FoundFiles::File found)
      : shelf(owner),
        path(std::move(found.path)),
        file(std::move(found.descriptor), [this](std::uint64_t count) { return timeOf(count); }) {}
  ~File() { shelf.usedBytes -= charged; }

  std::optional<CodeTime> timeOf(std::uint64_t count) {
    clock = clock ? clock : calibrateTsc();
    // Anything outside this is not a reading of this machine's counter.
    const CodeTime time(CodeTime::duration(clock ? clock->toTime(count) : 0));
    return time > CodeTime() && time < CodeTime::clock::now() + std::chrono::seconds(1)
               ? std::optional(time)
               : std::nullopt;
  }

  void edit(const std::function<void(CodeTable&)>& change) {
    const std::size_t others = shelf.usedBytes - charged;
    table.setLimit(
        std::min(shelf.tableBytes, shelf.totalBytes - std::min(others, shelf.totalBytes)));
    change(table);
    charged = table.bytes();
    shelf.usedBytes = others + charged;
  }

  const JitdumpReader* dump() const { return dynamic_cast<const JitdumpReader*>(file.reader()); }

  Shelf& shelf;
  std::string path;
  SymbolFile file;
  std::optional<TscClock> clock;  // for one look at the file
  CodeTable table;
  std::size_t charged = 0;
};

void JitFiles::add(FoundFiles found) {
  refusals_ = std::move(found.problems);
  for (FoundFiles::File& candidate : found.files) {
    struct stat status {};
    ::fstat(candidate.descriptor.get(), &status);
    std::erase_if(shelf_.files, [](const auto& entry) { return entry.second.expired(); });
    auto& shelved = shelf_.files[{status.st_dev, status.st_ino}];
    auto file = shelved.lock();
    if (!file) {
      shelved = file = std::make_shared<File>(shelf_, std::move(candidate));
    }
    if (const auto known = std::ranges::find(sources_, file, &Source::file);
        known != sources_.end()) {
      known->frozenAt = kForever;
    } else if (sources_.size() < ProcessCode::kMaxTables) {
      sources_.push_back({std::move(file)});
    }
  }
}

void JitFiles::inherit(const JitFiles& parent, CodeTime forked) {
  for (const Source& source : parent.sources_) {
    sources_.push_back({source.file, std::min(forked, source.frozenAt)});
    source.file->table.pin(sources_.back().frozenAt);
  }
}

void JitFiles::follow() {
  for (const Source& source : sources_) {
    File& file = *source.file;
    file.clock.reset();
    file.file.follow([&](const auto& change) { file.edit(change); });
  }
}

void JitFiles::forget(CodeTime before) {
  for (const Source& source : sources_) {
    source.file->edit([&](CodeTable& table) { table.forget(before); });
  }
}

std::optional<Code> JitFiles::find(std::uint64_t address, CodeTime time) const {
  std::optional<Code> newest;
  for (const Source& source : sources_) {
    const auto code = source.file->table.find(address, std::min(time, source.frozenAt));
    newest = code && (!newest || code->since >= newest->since) ? code : newest;
  }
  // A perf map's code is dated by when it was written down, which can be long after it first ran.
  for (auto source = sources_.begin(); !newest && source != sources_.end(); ++source) {
    if (source->frozenAt == kForever && source->file->dump() == nullptr) {
      newest = source->file->table.find(address);
    }
  }
  return newest;
}

bool JitFiles::reach(CodeTime time) const {
  return std::ranges::all_of(sources_, [&](const Source& source) {
    const JitdumpReader* dump = source.file->dump();
    return dump == nullptr || dump->facts().newest >= std::min(time, source.frozenAt);
  });
}

void JitFiles::report(const std::string& program, Problems& problems) const {
  for (const std::string& refusal : refusals_) {
    problems.note(fmt::format("{}: {}", quote(program), refusal));
  }
  for (const Source& source : sources_) {
    for (const std::string& problem : source.file->file.problems()) {
      problems.note(fmt::format("{}: {}", quote(source.file->path), problem));
    }
    if (source.file->table.dropped() > 0) {
      problems.note(quote(source.file->path) + ": the memory limit dropped its oldest names");
    }
  }
}

}  // namespace hotframe
