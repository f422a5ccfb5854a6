// The sub-commands that ask about stored samples. Each has a file of its own.
#pragma once

#include "daemon/options/command.h"

namespace hotframe {

struct RequestRow;

Command reportCommand();
Command topCommand();
Command linesCommand();
Command callersCommand();
Command treeCommand();
Command diffCommand();
Command callsCommand();
Command errorsCommand();
Command routesCommand();
Command requestsCommand();
Command requestCommand();
Command exportCommand();

inline std::vector<Command> queryCommands() {
  return {reportCommand(), topCommand(),      linesCommand(),   callersCommand(),
          treeCommand(),   diffCommand(),     callsCommand(),   errorsCommand(),
          routesCommand(), requestsCommand(), requestCommand(), exportCommand()};
}

void renderRequests(const RequestsAnswer& answer);
// Empty for a job that ended well.
std::string statusOf(const RequestRow& request);

}  // namespace hotframe
