#include "agent/php/php_thread.h"

#include "agent/php/memory/heap_hooks.h"
#include "agent/php/memory/live_objects.h"
#include "agent/php/request_life.h"

namespace hotframe::php {

using Reader = EngineMemory::Reader;

// Nothing that a live frame leads to can be gone.
constexpr OpcacheMemory kAllMemory{4096, UINTPTR_MAX - 4096};

PhpThread::PhpThread(const EngineWork& work, const SourceNames& sources,
                     agent::StretchEnds& stretchEnds)
    : stack_{executorGlobals(), work},
      interruptFlag_(EG(vm_interrupt)),
      stretchEnds_(stretchEnds),
      tickerNotes_(stack_, {Reader::kTicker, opcache_, guarded_.first()}),
      ownNotes_(stack_, {Reader::kTicker, opcache_, guarded_.second()}, /*inSignalHandler=*/true),
      ownReader_(stack_, {Reader::kPhpThread, opcache_, guarded_.second()}, sources, opcache_),
      foreignReader_(stack_, {Reader::kCollector, opcache_, guarded_.second()}, sources),
      liveReader_(stack_, {Reader::kCollector, kAllMemory, guarded_.second()}, sources) {}

// Asked again at the last moment, since the ticker may have lost its core in the middle of a tick.
void PhpThread::interrupt() noexcept {
  if (mayBeInterrupted()) {
    raise(interruptFlag_);
  }
}

void PhpThread::interruptAt(std::uintptr_t address) noexcept {
  bool bringsTick = true;
  if (mayBeInterrupted()) {
    raise(interruptFlag_);
  } else if (safeCode_.has(address)) {
    tickAtNextAllocation();
  } else {
    bringsTick = false;
  }
  stretchEnds_.onSignal(bringsTick);
}

agent::NotedStack PhpThread::note(std::span<agent::NotedFrame> storage) noexcept {
  return noteWith(tickerNotes_, storage, nullptr);
}

agent::NotedStack PhpThread::noteInSignal(std::span<agent::NotedFrame> storage,
                                          const void* context) noexcept {
  return noteWith(ownNotes_, storage, context);
}

agent::NotedStack PhpThread::noteWith(NoteTaker& taker, std::span<agent::NotedFrame> storage,
                                      const void* context) noexcept {
  const std::uint32_t era = stack_.work.scripts.era();
  agent::NotedStack note =
      mayBeInterrupted() ? taker.noteTop(storage, context) : taker.noteWholeStack(context);
  note.era = era;
  return note;
}

bool PhpThread::answersOnWaking(agent::NotedStack note) noexcept {
  return mayBeInterrupted() && tickerNotes_.endsInBuiltIn(note);
}

void PhpThread::onSpan() noexcept { currentThread().memory().onSpan(); }

std::uint64_t PhpThread::heapBytes() noexcept {
  return heap_ != nullptr && stack_.work.startsAndEnds % 2 == 1 ? loadRacy(heap_->size) : 0;
}

std::optional<agent::ObjectCensus> PhpThread::countObjects(agent::NoteBook& notes) {
  constexpr std::size_t kMostClasses = 500;
  const std::uint32_t before = stack_.work.startsAndEnds;
  if (before % 2 == 0) {
    return std::nullopt;
  }
  agent::ObjectCensus census =
      countObjectsOf(stack_.globals.objects_store, guarded_.second(), notes, kMostClasses);
  // Where a class was, the next request may have its data.
  return stack_.work.startsAndEnds == before ? std::optional(std::move(census)) : std::nullopt;
}

// Like the collector's, this reader is not told when code is freed.
agent::Frame PhpThread::nameLiveFrame(const agent::NotedFrame& frame,
                                      agent::FunctionSink& sink) noexcept {
  agent::Stack stack;
  liveReader_.forgetFunctions();
  liveReader_.refresh();
  // An older note would make it walk the stack, with pointers that this reader does not check.
  liveReader_.read({{&frame, 1}, true, stack_.work.scripts.era()}, sink, stack);
  return stack.frames().back();
}

}  // namespace hotframe::php
