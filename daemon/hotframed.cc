// The daemon's command line.
#include <fmt/core.h>

#include "daemon/service/config.h"
#include "daemon/service/import.h"
#include "daemon/service/service.h"
#include "daemon/text/escape.h"
#include "proto/agent_settings.h"

int main(int argc, char** argv) {
  using namespace hotframe;
  Options options{
      {"--config", "FILE",
       fmt::format("The config file (default: {}, if it exists)", kDefaultConfig)},
      {"--check-config", "", "Check the config and the files that it names, and exit"},
      {"--import-store", "DIR", "Copy this store into the ClickHouse of --store, and exit"}};
  for (const auto& setting : settings()) {
    options.push_back(setting.option);
    options.back().key = setting.key;
  }
  Command daemon{
      "hotframed",
      "Collects samples from this host's processes or from other hosts, stores them and answers "
      "queries.",
      options,
      {"hotframed --retention 3d --label env=prod",
       "hotframed --socket /tmp/hf/agent.sock --query-socket /tmp/hf/query.sock --store /tmp/hf",
       "hotframed --forward https://central.example.com:7071 --forward-token-file host.token"},
      [](const Parameters& parameters) {
        if (parameters.has("import-store")) {
          return runImport(parameters);
        }
        if (parameters.has("check-config")) {
          fmt::print("{}\n", printable(checkConfig(parameters)));
        } else {
          runService(parameters);
        }
        return 0;
      }};
  for (const auto& setting : wire::kAgentSettings) {
    const auto unset = *setting.unset == '\0' ? "" : fmt::format(" (default: {})", setting.unset);
    daemon.agentSettings.push_back(
        {setting.variable, "", setting.help + unset, std::string(setting.ini)});
  }
  return runProgram(daemon, {}, argc, argv);
}
