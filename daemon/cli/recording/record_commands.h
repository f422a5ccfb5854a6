// The sub-commands that take samples. Each has a file of its own.
#pragma once

#include "daemon/options/command.h"

namespace hotframe {

Command recordCommand();
Command traceCommand();
Command jitCommand();

inline std::vector<Command> recordCommands() {
  return {recordCommand(), traceCommand(), jitCommand()};
}

}  // namespace hotframe
