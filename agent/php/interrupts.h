// PHP has one interrupt flag and one chain of handlers for all extensions, and a handler is not
// told who raised the flag. This keeps the agent's ticks from reaching any other.
#pragma once

#include "agent/php/engine.h"

namespace hotframe::php {

// Before pcntl starts. That can be before or after the agent does, so call it both when the library
// is loaded and in MINIT.
void takePcntlOutOfTheChain() noexcept;

// In MINIT, even if sampling is off: a pool may switch it on later, and by then the JIT has decided
// whether its code calls an interrupt handler at all.
void installInterruptHandler(void (*onTick)()) noexcept;
void removeInterruptHandler() noexcept;

// Any thread. Whether another extension's handler would see a tick, as Swoole's scheduler would.
bool interruptsAreShared() noexcept;

}  // namespace hotframe::php
