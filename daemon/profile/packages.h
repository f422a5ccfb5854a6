// Whose code a function is, by the rule in proto/package.h.
#pragma once

#include "daemon/profile/dictionary.h"

namespace hotframe {

// Empty for what is not the program's code.
std::string_view packageOf(const Function& function);
// "plugin", "library" and so on.
std::string_view packageKindOf(const Function& function);
// The application's code, with its plugins and themes.
bool isOwnCode(const Function& function);

}  // namespace hotframe
