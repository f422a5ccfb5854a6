#include "daemon/options/completion.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "daemon/text/escape.h"

namespace hotframe {
namespace {

using Words = std::vector<std::string>;

// A command, and the words that lead to it from the program's name on.
struct Place {
  Words path;
  Command command;
};

void addPlaces(Words path, const Command& command, std::vector<Place>& places) {
  path.push_back(command.name);
  places.push_back({path, command});
  places.back().command.options.push_back({"--help", "", "Print the help"});
  for (const auto& subcommand : command.subcommands) {
    addPlaces(path, subcommand, places);
  }
}

bool isNamed(const Option& option) { return option.names.starts_with('-'); }

Words namesOf(const Option& option) { return absl::StrSplit(option.names, ','); }

bool takesFile(const Option& option) {
  const std::array kSigns{"FILE", "PATH", "DIR", "BINARY", "COMMAND"};
  return std::any_of(kSigns.begin(), kSigns.end(),
                     [&](const char* sign) { return absl::StrContains(option.value, sign); });
}

// Between spaces, or empty.
std::string choicesOf(const Option& option) {
  return absl::StrContains(option.value, "|") && !takesFile(option)
             ? absl::StrReplaceAll(option.value, {{"|", " "}})
             : "";
}

std::string bashOf(const std::string& program, const std::vector<Place>& places) {
  const auto offer = [](const Option& option) -> std::string {
    if (takesFile(option)) {
      return "compopt -o default";
    }
    return choicesOf(option).empty() ? ":" : fmt::format("words='{}'", choicesOf(option));
  };
  std::string cases;
  // The longest paths first, since the first pattern that matches is taken.
  for (const auto& place : places) {
    Words names;
    Words commands;
    std::string values;
    std::string otherwise = ":";
    for (const auto& option : place.command.options) {
      if (!isNamed(option)) {
        otherwise = otherwise == ":" ? offer(option) : otherwise;
        continue;
      }
      names.push_back(namesOf(option).back());
      if (!option.value.empty()) {
        values += fmt::format("        *' {}') {} ;;\n", fmt::join(namesOf(option), "'|*' "),
                              offer(option));
      }
    }
    for (const auto& command : place.command.subcommands) {
      commands.push_back(command.name);
    }
    if (!commands.empty()) {
      otherwise = fmt::format("words='{}'", fmt::join(commands, " "));
    }
    const auto branch = fmt::format(
        "    '{} '*)\n      case $before in\n{}        *) if [[ $word == -* ]]; then words='{}'; "
        "else {}; fi ;;\n      esac ;;\n",
        fmt::join(place.path, " "), values, fmt::join(names, " "), otherwise);
    cases.insert(0, branch);
  }
  return fmt::format(R"(_{0}() {{
  local word=${{COMP_WORDS[COMP_CWORD]#=}} words= IFS=' '
  local before="{0} ${{COMP_WORDS[*]:1:COMP_CWORD-1}}"
  before=${{before% =}}
  case "$before " in
{1}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _{0} {0}
)",
                     program, cases);
}

std::string zshArgumentsOf(const Command& command) {
  std::string specs;
  for (const auto& option : command.options) {
    const auto action = takesFile(option)           ? "_files"
                        : choicesOf(option).empty() ? " "
                                                    : "(" + choicesOf(option) + ")";
    const auto value = fmt::format(":{}:{}", absl::StrReplaceAll(option.value, {{":", "\\:"}}),
                                   absl::StrReplaceAll(action, {{":", "\\:"}}));
    if (!isNamed(option)) {
      const bool isMany = option.value.ends_with("...") || option.value.starts_with('[');
      specs += fmt::format(" \\\n    '{}{}'", isMany ? "*" : "", value);
    }
    for (const auto& name : isNamed(option) ? namesOf(option) : Words()) {
      specs += fmt::format(
          " \\\n    '*{}[{}]{}'", name,
          absl::StrReplaceAll(option.help,
                              {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}, {"\\", "\\\\"}}),
          option.value.empty() ? "" : value);
    }
  }
  return "  _arguments" + specs + '\n';
}

std::string zshOf(const std::string& program, const std::vector<Place>& places) {
  auto script = fmt::format("#compdef {}\n", program);
  for (const auto& [path, command] : places) {
    const auto function = fmt::format("_{}", fmt::join(path, "_"));
    script += function + "() {\n";
    if (!command.subcommands.empty()) {
      script += "  local -a commands=(\n";
      for (const auto& subcommand : command.subcommands) {
        script += fmt::format("    '{}:{}'\n", subcommand.name,
                              absl::StrReplaceAll(subcommand.summary, {{"'", "'\\''"}}));
      }
      script += fmt::format(R"(  )
  if (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then
    _describe command commands
    return
  elif (( CURRENT > 2 && $+functions[{0}_$words[2]] )); then
    shift words
    (( CURRENT-- ))
    {0}_$words[1]
    return
  fi
)",
                            function);
    }
    script += zshArgumentsOf(command) + "}\n";
  }
  return script +
         fmt::format(
             "if [[ $funcstack[1] == _{0} ]]; then _{0} \"$@\"; else compdef _{0} {0}; fi\n",
             program);
}

std::string fishOf(const std::string& program, const std::vector<Place>& places) {
  const auto quoted = [](const std::string& text) {
    return "'" + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}) + "'";
  };
  auto script = fmt::format(
      R"(# Whether the words after the program's name, and a space after each, match the pattern.
function __{0}_at
    string match -q -- $argv[1] (string join ' ' -- {0} (commandline -opc)[2..] '')
end
complete -c {0} -f
)",
      program);
  for (const auto& [path, command] : places) {
    const auto start = fmt::format("complete -c {0} -n '__{0}_at \"{1} {2}\"'", program,
                                   fmt::join(path, " "), command.subcommands.empty() ? "*" : "");
    for (const auto& subcommand : command.subcommands) {
      script += fmt::format("{} -a {} -d {}\n", start, subcommand.name, quoted(subcommand.summary));
    }
    for (const auto& option : command.options) {
      std::string rest;
      for (const auto& name : isNamed(option) ? namesOf(option) : Words()) {
        rest += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      rest += isNamed(option) && !option.value.empty() ? (takesFile(option) ? " -r" : " -x") : "";
      rest += takesFile(option) ? " -F" : "";
      rest += choicesOf(option).empty() ? "" : " -a " + quoted(choicesOf(option));
      script += rest.empty() ? "" : fmt::format("{}{} -d {}\n", start, rest, quoted(option.help));
    }
  }
  return script;
}

}  // namespace

std::string completionScript(const Command& program, const std::string& shell) {
  std::vector<Place> places;
  addPlaces({}, program, places);
  if (shell == "bash") {
    return bashOf(program.name, places);
  }
  if (shell == "zsh") {
    return zshOf(program.name, places);
  }
  if (shell == "fish") {
    return fishOf(program.name, places);
  }
  throw UsageError(fmt::format("{} is not one of: bash, zsh, fish", quote(shell)));
}

}  // namespace hotframe
