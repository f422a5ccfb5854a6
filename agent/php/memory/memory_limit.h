// Finds the moment at which a request passes its memory limit.
//
// Releases before October 2026 report the error inside the allocation. Later ones serve it and
// report the error at the next interrupt, or end the process at once if it is far past the limit.
#pragma once

#include <cstddef>

namespace hotframe::php {

// Once all extensions have started.
void watchMemoryLimit() noexcept;
// After the server has set its own hook for a sudden exit.
void watchHardLimit() noexcept;

// Inside an allocation: whether these bytes from the system are served although PHP will fail.
bool passesLimit(std::size_t bytes) noexcept;

}  // namespace hotframe::php
