// The event loops and the servers that run many requests in one script. Each has a file here.
#pragma once

#include <string_view>

namespace hotframe::php {

// In MINIT.
void watchFibers() noexcept;
void watchRoadRunner() noexcept;
// Once all extensions have started.
void watchEventLoops() noexcept;
void watchFrankenPhp() noexcept;
void watchSwoole() noexcept;

// At every interrupt.
void noticeSwooleCallback() noexcept;

}  // namespace hotframe::php
