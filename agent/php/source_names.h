// Tells the name of a file or an eval from whatever string has since been put in its memory, which
// may be the application's data. Any thread may ask.
#pragma once

#include <string_view>

namespace hotframe::php {

void rememberSourceName(std::string_view name) noexcept;
// With 10,000 names remembered, one other string in 6,000 passes too.
bool isSourceName(std::string_view name) noexcept;

}  // namespace hotframe::php
