// The hotframe command.
#include "daemon/cli/host/host_commands.h"
#include "daemon/cli/queries/query_commands.h"
#include "daemon/cli/queries/web.h"
#include "daemon/cli/recording/record_commands.h"

int main(int argc, char** argv) {
  using namespace hotframe;
  const Command program{"hotframe",
                        "Shows which function, line and request is spending PHP's time.",
                        {},
                        {"hotframe record -- php script.php && hotframe top -i profile.hotframe",
                         "hotframe top --since 15m --service shop"}};
  std::vector<Command> commands;
  for (const auto& group : {recordCommands(), queryCommands(), hostCommands()}) {
    commands.insert(commands.end(), group.begin(), group.end());
  }
  commands.push_back(webCommand());
  return runProgram(program, commands, argc, argv);
}
