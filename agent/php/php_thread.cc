#include "agent/php/php_thread.h"

namespace hotframe::php {

using Reader = EngineMemory::Reader;

PhpThread::PhpThread(const EngineWork& work, const SourceNames& sources, bool native)
    : stack_{executorGlobals(), work},
      interruptFlag_(EG(vm_interrupt)),
      tickerNotes_(stack_, {Reader::kTicker, opcache_, guarded_.first()}),
      ownReader_(stack_, {Reader::kPhpThread, opcache_, guarded_.second()}, sources),
      foreignReader_(stack_, {Reader::kCollector, opcache_, guarded_.second()}, sources) {
  if (native) {
    ownNotes_.emplace(stack_, EngineMemory(Reader::kTicker, opcache_, guarded_.second()));
  }
}

// Asked again at the last moment, since the ticker may have lost its core in the middle of a tick.
void PhpThread::interrupt() noexcept {
  if (mayBeInterrupted()) {
    raise(interruptFlag_);
  }
}

agent::NotedStack PhpThread::note(std::span<agent::NotedFrame> storage) noexcept {
  return mayBeInterrupted() ? tickerNotes_.noteTop(storage) : tickerNotes_.noteWholeStack();
}

agent::NotedStack PhpThread::noteInSignal(std::span<agent::NotedFrame> storage) noexcept {
  return mayBeInterrupted() ? ownNotes_->noteTop(storage) : ownNotes_->noteWholeStack();
}

}  // namespace hotframe::php
