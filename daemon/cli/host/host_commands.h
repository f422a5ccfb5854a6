// The sub-commands about a running daemon and its processes. Each has a file of its own.
#pragma once

#include "daemon/options/command.h"

namespace hotframe {

Command psCommand();
Command dumpCommand();
Command pauseCommand();
Command resumeCommand();
Command watchCommand();
Command statusCommand();
Command hostsCommand();
Command doctorCommand();

inline std::vector<Command> hostCommands() {
  return {psCommand(),     dumpCommand(),   watchCommand(), pauseCommand(),
          resumeCommand(), statusCommand(), hostsCommand(), doctorCommand()};
}

}  // namespace hotframe
