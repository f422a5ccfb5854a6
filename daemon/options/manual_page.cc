#include "daemon/options/manual_page.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <map>

namespace hotframe {
namespace {

using NamedCommands = std::vector<std::pair<std::string, const Command*>>;

// Options that so many commands take are described once.
constexpr int kOftenShared = 4;

std::string roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"},
                                            {"-", "\\-"},
                                            {"'", "\\(aq"},
                                            {"^", "\\(ha"},
                                            {"|", "|\\:"},
                                            {"~", "\\(ti"},
                                            {"`", "\\(ga"}});
}

std::string placeholderOf(const Option& option) {
  return option.value.ends_with('?') ? "[" + option.value.substr(0, option.value.size() - 1) + "]"
                                     : option.value;
}

std::string entryOf(const Option& option) {
  const auto names =
      option.names.starts_with('-') ? absl::StrReplaceAll(option.names, {{",", ", "}}) + " " : "";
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

void addRunnable(const std::string& prefix, const Command& group, NamedCommands& commands) {
  for (const auto& command : group.subcommands) {
    if (command.subcommands.empty()) {
      commands.emplace_back(prefix + command.name, &command);
    }
    addRunnable(prefix + command.name + " ", command, commands);
  }
}

std::string commandsOf(const Command& program) {
  NamedCommands commands;
  addRunnable("", program, commands);
  std::map<std::string, int> uses;
  for (const auto& [name, command] : commands) {
    for (const auto& option : command->options) {
      ++uses[entryOf(option)];
    }
  }
  std::string page = ".SH COMMANDS\n";
  std::string shared;
  for (const auto& [name, command] : commands) {
    page += fmt::format(".SS {}\n{}.PP\n{}.\n", roff(name),
                        synopsisOf(program.name + " " + name, *command), roff(command->summary));
    std::vector<std::string> sharedNames;
    for (const auto& option : command->options) {
      const auto entry = entryOf(option);
      if (uses[entry] < kOftenShared || !option.names.starts_with('-')) {
        page += entry;
      } else {
        sharedNames.push_back(roff(option.names.substr(option.names.rfind(',') + 1)));
        shared += shared.find(entry) == std::string::npos ? entry : "";
      }
    }
    if (!sharedNames.empty()) {
      page += fmt::format(".PP\nShared options: {}.\n", fmt::join(sharedNames, ", "));
    }
    page += ".PP\nExamples:\n" + examplesOf(*command);
  }
  return page + ".SH SHARED OPTIONS\n" + shared;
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
  return page + (isDaemon ? "" : commandsOf(program)) + ".SH EXAMPLES\n" + examplesOf(program) +
         ".SH EXIT STATUS\n0 for success, 1 for a failure and 2 for wrong usage, unless an option "
         "says otherwise.\n.SH SEE ALSO\n" +
         (isDaemon ? ".BR hotframe (1)\n" : ".BR hotframed (8)\n");
}

}  // namespace hotframe
