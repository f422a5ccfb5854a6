#include "daemon/native/process_tree.h"

#include <csignal>

namespace hotframe {

void ProcessTree::apply(PerfRecord record) {
  std::visit([&](auto& what) { apply(record, what); }, record.what);
}

Program* ProcessTree::find(std::uint32_t pid) {
  const auto found = running_.find(pid);
  return found != running_.end() ? found->second : nullptr;
}

Program& ProcessTree::begin(ProcessFiles files, CodeTime time) {
  if (Program* earlier = find(files.info().pid)) {
    end(*earlier, time);
  }
  programs_.push_back({std::move(files), JitFiles(options_.shelf), time});
  return *(running_[programs_.back().pid()] = &programs_.back());
}

void ProcessTree::end(Program& program, CodeTime time) {
  program.end = time;
  running_.erase(program.pid());
}

void ProcessTree::choose(Program& program, const std::string& name) const {
  if (program.service.empty()) {
    program.service = options_.serviceOf(name, program.executable);
  }
}

Program& ProcessTree::adopt(std::uint32_t pid) {
  ProcessFiles files = ours_.of(pid);
  const CodeTime start = files.info().startTime();
  Program& program = begin(std::move(files), start);
  program.name = readProcessName(pid);
  program.name = program.name.empty() ? "[unknown]" : program.name;
  program.executable = baseName(readProcessLink(pid, "exe"));
  for (const std::uint32_t thread : readThreads(pid)) {
    program.threads[thread].name = readProcessName(thread);
  }
  for (const Mapping& mapping : readMappings(pid)) {
    program.map(mapping, {}, libraries_);
  }
  choose(program, program.name);
  program.followJit();
  return program;
}

void ProcessTree::repair() {
  const bool damaged = std::exchange(damaged_, false);
  for (Program& program : programs_) {
    if (program.end != kForever) {
      continue;
    }
    // The first time, its last records may still be on their way.
    const bool gone = ::kill(static_cast<pid_t>(program.pid()), 0) != 0 && errno == ESRCH;
    if (std::exchange(program.seemedGone, gone) && gone) {
      end(program, CodeTime::clock::now());
    } else if (damaged) {
      for (const Mapping& mapping : readMappings(program.pid())) {
        if (!program.space.find(mapping.start) || !program.space.find(mapping.end - 1)) {
          program.map(mapping, {}, libraries_);
        }
      }
    }
  }
}

void ProcessTree::apply(const PerfRecord& record, PerfRecord::Sampled& sample) {
  Program* known = find(record.pid);
  Program& program = known != nullptr ? *known : adopt(record.pid);
  Program::Thread& thread = program.threads[record.thread];
  if (program.service.empty() ||
      thread.events.try_emplace(record.cpu, record.event).first->second != record.event) {
    return;
  }
  const Duration sinceLast = record.time - std::exchange(thread.lastTick, record.time);
  const Duration weight = options_.intervalIsSteered
                              ? std::clamp(sinceLast, Duration(0), options_.interval)
                              : options_.interval;
  program.held.add({record.time, weight, record.thread, sample.inKernel}, std::move(sample.chain));
  lastOwner_.service = program.service;
  lastOwner_.uid = program.files.info().uid;
}

void ProcessTree::apply(const PerfRecord& record, const Mapping& mapping) {
  if (Program* program = find(record.pid)) {
    program->map(mapping, record.time, libraries_);
    choose(*program, program->name);
  }
}

void ProcessTree::apply(const PerfRecord& record, const PerfRecord::Named& named) {
  Program* program = find(record.pid);
  if (named.byExec) {
    if (program != nullptr) {
      program->endedByExec = true;
    }
    program = &begin((program != nullptr ? program->files : ours_).of(record.pid), record.time);
    program->name = named.name;
    program->threads[record.thread].lastTick = record.time;
  }
  if (program != nullptr) {
    program->threads[record.thread].name = named.name;
    choose(*program, record.thread == record.pid ? named.name : program->name);
  }
}

void ProcessTree::apply(const PerfRecord& record, const PerfRecord::Forked& fork) {
  Program* parent = find(fork.parent);
  if (parent == nullptr) {
    return;
  }
  const std::string name = parent->threads[fork.parentThread].name;
  Program* program = parent;
  if (record.pid != fork.parent) {
    program = &begin(parent->files.of(record.pid), record.time);
    program->name = parent->name;
    program->executable = parent->executable;
    program->service = parent->service;
    program->runtime = parent->runtime;
    program->generatesCode = parent->generatesCode;
    program->hasAgent = parent->hasAgent;
    program->space = parent->space.copyAt(record.time);
    parent->followJit();
    program->jit.inherit(parent->jit, record.time);
  }
  program->threads[record.thread] = {name, record.time};
}

void ProcessTree::apply(const PerfRecord& record, const PerfRecord::Exited&) {
  if (Program* program = find(record.pid)) {
    if (auto thread = program->threads.extract(record.thread)) {
      program->endedThreads[record.thread] = std::move(thread.mapped().name);
    }
    if (program->threads.empty()) {
      end(*program, record.time);
    }
  }
}

// The kernel does not say whose records it dropped. The process that it names is the likeliest.
void ProcessTree::addGap(const PerfRecord& record, LossCause cause, Duration weight) {
  const Program* program = find(record.pid);
  if (program == nullptr || program->service.empty()) {
    gaps_.push_back({record.time, cause, weight, lastOwner_.service, lastOwner_.uid});
  } else if (record.time > program->agentUntil) {
    gaps_.push_back({record.time, cause, weight, program->service, program->files.info().uid});
  }
}

void ProcessTree::apply(const PerfRecord& record, const PerfRecord::Lost& lost) {
  addTo(lostRecords_, lost.records);
  damaged_ = true;
  const auto ticks = std::min<std::uint64_t>(lost.records, Duration::max() / options_.interval);
  addGap(record, LossCause::kPerfLost, options_.interval * static_cast<std::int64_t>(ticks));
}

void ProcessTree::apply(const PerfRecord& record, const PerfRecord::Throttled& throttle) {
  // Throttling lasts until the kernel's next tick. If it seems longer, the thread slept.
  constexpr Duration kLongestTick = std::chrono::milliseconds(10);
  constexpr std::size_t kMostStreams = 4096;
  if (throttle.begins) {
    ++throttles_;
    if (throttledSince_.size() == kMostStreams) {
      throttledSince_.clear();
    }
    throttledSince_[throttle.stream] = record.time;
  } else if (const auto since = throttledSince_.extract(throttle.stream)) {
    addGap(record, LossCause::kPerfThrottled,
           std::clamp(record.time - since.mapped(), Duration(0), kLongestTick));
  }
}

}  // namespace hotframe
