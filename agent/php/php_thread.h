// One PHP thread as the agent's core sees it.
#pragma once

#include "agent/core/interpreter.h"
#include "agent/php/engine_faults.h"
#include "agent/php/note_taker.h"
#include "agent/php/php_stack_reader.h"

namespace hotframe::php {

class PhpThread final : public agent::Interpreter {
 public:
  // On that thread.
  PhpThread(const EngineWork& work, bool native);

  agent::NotedStack note(std::span<agent::NotedFrame> storage) noexcept override;
  agent::NotedStack noteInSignal(std::span<agent::NotedFrame> storage) noexcept override;
  bool mayBeInterrupted() const noexcept override {
    return interruptible_.load(std::memory_order_relaxed);
  }
  void interrupt() noexcept override { raise(interruptFlag_); }
  bool interruptPending() const noexcept override { return isRaised(interruptFlag_); }
  PhpStackReader& ownReader() noexcept override { return ownReader_; }
  PhpStackReader& foreignReader() noexcept override { return foreignReader_; }

  // On the thread, before it loads code: a request can switch the JIT's mode.
  void checkEngine() noexcept;
  // Why it is never interrupted, or empty.
  std::string_view fault() const noexcept { return fault_; }

 private:
  const zend_ini_entry* const jitSetting_;  // null without opcache
  std::string_view fault_ = interruptFault(runningEngine());
  std::atomic<bool> interruptible_ = fault_.empty();
  const StackLocation stack_;
  InterruptFlag& interruptFlag_;
  const EngineMemory::Range opcache_ = EngineMemory::findOpcacheMemory();
  NoteTaker tickerNotes_{stack_, opcache_};
  std::optional<NoteTaker> ownNotes_;  // with native samples
  alignas(64) PhpStackReader ownReader_{stack_, {EngineMemory::Reader::kPhpThread, opcache_}};
  PhpStackReader foreignReader_{stack_, {EngineMemory::Reader::kCollector, opcache_}};
};

}  // namespace hotframe::php
