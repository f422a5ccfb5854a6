// Notices the symbol files that opcache's JIT writes.
#pragma once

namespace hotframe::php {

// Once opcache has read its settings, and before it starts the JIT. It makes the files later, so
// they are taken as a server forks its first worker.
// Native samples need the perf map, and have opcache write it.
void watchJitFiles(bool nativeSamples) noexcept;
// Before a request, for a process that was not forked.
void keepJitFiles() noexcept;

}  // namespace hotframe::php
