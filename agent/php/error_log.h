// The agent's few messages go to PHP's error log. They are not PHP errors, so they reach neither
// the page nor the application's error handler.
#pragma once

#include <string_view>

namespace hotframe::php {

// Each message once in a process, and only the first few messages.
[[gnu::cold, gnu::noinline]] void logOnce(std::string_view message) noexcept;

}  // namespace hotframe::php
