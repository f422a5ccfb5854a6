#include "daemon/options/manual_page.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "daemon/options/outline.h"

namespace hotframe {
namespace {

std::string roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"},
                                            {"-", "\\-"},
                                            {"'", "\\(aq"},
                                            {"^", "\\(ha"},
                                            {"|", "|\\:"},
                                            {"~", "\\(ti"},
                                            {"`", "\\(ga"}});
}

std::string entryOf(const Option& option) {
  const auto names = option.names.starts_with('-') ? writtenNames(option) + " " : "";
  return fmt::format(".TP\n\\fB{}\\fI{}\\fR\n{}\n", roff(names), roff(placeholderOf(option)),
                     roff(option.help));
}

std::string synopsisOf(const std::string& name, const Command& command) {
  std::string arguments = command.subcommands.empty() ? "[OPTION]..." : "COMMAND [OPTION]...";
  for (const auto& option : command.options) {
    arguments += option.names.starts_with('-') ? "" : " " + placeholderOf(option);
  }
  return fmt::format("\\fB{}\\fR {}\n", roff(name), roff(arguments));
}

std::string examplesOf(const Command& command) {
  std::string text;
  for (const auto& example : command.examples) {
    text += ".IP \\(bu 2\n" + roff(example) + '\n';
  }
  return text;
}

std::string commandsOf(const Command& program) {
  const auto outline = outlineOf(program);
  std::string page = ".SH COMMANDS\n";
  for (const auto& [name, command, own, shared] : outline.commands) {
    page += fmt::format(".SS {}\n{}.PP\n{}.\n", roff(name),
                        synopsisOf(program.name + " " + name, *command), roff(command->summary));
    for (const auto& option : own) {
      page += entryOf(option);
    }
    std::vector<std::string> sharedNames;
    for (const auto& option : shared) {
      sharedNames.push_back(roff(option.names.substr(option.names.rfind(',') + 1)));
    }
    if (!sharedNames.empty()) {
      page += fmt::format(".PP\nShared options: {}.\n", fmt::join(sharedNames, ", "));
    }
    page += ".PP\nExamples:\n" + examplesOf(*command);
  }
  page += ".SH SHARED OPTIONS\n";
  for (const auto& shared : outline.shared) {
    page += entryOf(shared.option);
  }
  return page;
}

std::string agentSettingsOf(const Command& daemon) {
  std::string page = ".SH THE PHP EXTENSION\nSet each in PHP\\(aqs environment or in php.ini.\n";
  for (const auto& setting : daemon.agentSettings) {
    page += fmt::format(".TP\n\\fB{}\\fR, \\fB{}\\fR\n{}\n", roff(setting.names), roff(setting.key),
                        roff(setting.help));
  }
  return page;
}

}  // namespace

std::string manualPage(const Command& program) {
  const bool isDaemon = program.subcommands.empty();
  auto page = fmt::format(".TH {0} {1} \"\" \"{0} " HOTFRAME_VERSION
                          "\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n{3}.SH OPTIONS\n",
                          program.name, isDaemon ? 8 : 1, roff(program.summary),
                          synopsisOf(program.name, program));
  for (const auto& option :
       program.options + Options{{"-h,--help", "", "Print the help and exit"},
                                 {"--version", "", "Print the version and exit"}}) {
    page += entryOf(option);
  }
  return page + (isDaemon ? agentSettingsOf(program) : commandsOf(program)) + ".SH EXAMPLES\n" +
         examplesOf(program) +
         ".SH EXIT STATUS\n0 for success, 1 for a failure and 2 for wrong usage, unless an option "
         "says otherwise.\n.SH SEE ALSO\n" +
         (isDaemon ? ".BR hotframe (1)\n" : ".BR hotframed (8)\n");
}

}  // namespace hotframe
