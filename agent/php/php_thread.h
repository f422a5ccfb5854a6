// One PHP thread as the agent's core sees it.
#pragma once

#include "agent/core/memory/stretch_ends.h"
#include "agent/core/sampling/interpreter.h"
#include "agent/php/engine_faults.h"
#include "agent/php/memory/php_heap.h"
#include "agent/php/memory/safe_code.h"
#include "agent/php/note_taker.h"
#include "agent/php/php_stack_reader.h"

namespace hotframe::php {

class PhpThread final : public agent::Interpreter {
 public:
  // On that thread.
  PhpThread(const EngineWork& work, const SourceNames& sources, agent::StretchEnds& stretchEnds);

  agent::NotedStack note(std::span<agent::NotedFrame> storage) noexcept override;
  agent::NotedStack noteInSignal(std::span<agent::NotedFrame> storage,
                                 const void* context) noexcept override;
  bool mayBeInterrupted() const noexcept override { return reasonNotToInterrupt().empty(); }
  void interrupt() noexcept override;
  void interruptAt(std::uintptr_t address) noexcept override;
  bool answersOnWaking(agent::NotedStack note) noexcept override;
  PhpStackReader& ownReader() noexcept override { return ownReader_; }
  PhpStackReader& foreignReader() noexcept override { return foreignReader_; }
  void onSpan() noexcept override;
  std::uint64_t heapBytes() noexcept override;
  std::optional<agent::ObjectCensus> countObjects(agent::NoteBook& notes) override;

  const OpcacheMemory& opcache() const noexcept { return opcache_; }
  // On the thread, for a frame that is on its stack.
  agent::Frame nameLiveFrame(const agent::NotedFrame& frame, agent::FunctionSink& sink) noexcept;

 private:
  agent::NotedStack noteWith(NoteTaker& taker, std::span<agent::NotedFrame> storage,
                             const void* context) noexcept;

  const StackLocation stack_;
  // The signal handler must not look these two up: in a thread-safe PHP that may call malloc.
  InterruptFlag& interruptFlag_;
  agent::StretchEnds& stretchEnds_;
  const HeapHead* const heap_ = findHeap().head;
  const OpcacheMemory opcache_ = OpcacheMemory::find();
  const SafeCode safeCode_{opcache_};
  // The first is the ticker's, and the second belongs to whoever holds the thread's notes.
  const agent::GuardedReaders guarded_;
  NoteTaker tickerNotes_;
  NoteTaker ownNotes_;
  alignas(64) PhpStackReader ownReader_;
  PhpStackReader foreignReader_;
  // It needs no lock, since it has a sink of its own and reads nothing through the kernel.
  PhpStackReader liveReader_;
};

}  // namespace hotframe::php
