// Command lines that a user can paste into a shell.
#pragma once

#include "daemon/text/parameters.h"

namespace hotframe {

// Quoted if a shell would change it.
std::string shellWord(std::string_view word);

// Each as " --name value". An empty value makes a switch.
std::string shellOptions(const Parameters& options);

}  // namespace hotframe
