// Writes a program's page in docs/reference from the description of its command line.
#pragma once

#include "daemon/options/command.h"

namespace hotframe {

// In Markdown: the program's sub-commands, or for a daemon its settings and the agent's.
std::string referencePage(const Command& program);

}  // namespace hotframe
