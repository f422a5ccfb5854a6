// Hooks on the compiler and the cycle collector. Each calls its predecessor, which may leave by
// longjmp, so none holds a lock or an object with a destructor across that call.
#pragma once

namespace hotframe::php {

// At the first sampled request. By then opcache has installed its own, so its optimiser counts as
// compilation too.
void installEngineWorkHooks() noexcept;
void removeEngineWorkHooks() noexcept;

}  // namespace hotframe::php
