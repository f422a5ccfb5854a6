#include "daemon/options/command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>
#include <cstring>
#include <span>

#include "daemon/options/completion.h"
#include "daemon/options/manual_page.h"
#include "daemon/options/reference_page.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

bool takesRest(const Option& option) { return option.value.ends_with("..."); }

std::string longName(const Option& option) {
  return option.names.substr(option.names.rfind(',') + 1);
}

std::string parameterName(const Option& option) {
  const auto name = longName(option);
  return name.substr(name.find_first_not_of('-'));
}

void declare(CLI::App& app, const Command& command) {
  for (const auto& option : command.options) {
    if (option.value.empty()) {
      app.add_flag(option.names, option.help);
    } else if (option.names.starts_with('-')) {
      app.add_option(option.names)->description(option.help)->type_name(option.value)->take_all();
    } else if (takesRest(option)) {
      app.add_option(option.names)->description(option.help)->expected(0, -1);
    } else if (option.value.starts_with('[')) {
      app.add_option(option.names)
          ->description(option.help)
          ->type_name(option.value)
          ->expected(0, -1)
          ->allow_extra_args();
    } else {
      app.add_option(option.names)
          ->description(option.help)
          ->required(!option.value.ends_with('?'));
    }
  }
  std::string footer = "Examples:";
  for (const auto& example : command.examples) {
    footer += "\n  " + example;
  }
  app.footer(footer + "\n");
}

Parameters collect(const CLI::App& app, const Command& command, std::span<char*> rest) {
  Parameters parameters;
  for (const auto& option : command.options) {
    auto values = takesRest(option) ? std::vector<std::string>(rest.begin(), rest.end())
                                    : app.get_option(longName(option))->results();
    for (auto& value : values) {
      parameters.add(parameterName(option), std::move(value));
    }
  }
  return parameters;
}

const Command& choose(const Command& program, const std::vector<Command>& subcommands,
                      std::span<char*> words) {
  if (subcommands.empty() || words.size() < 2 || words[1][0] == '-') {
    return program;
  }
  for (const auto& command : subcommands) {
    if (command.name == words[1]) {
      return command;
    }
  }
  throw UsageError(
      fmt::format("there is no command {}: see \"{} --help\"", quote(words[1]), program.name));
}

// Where the words that belong to another program begin. The parser must not see those: it would
// take them apart, or for our own options.
std::size_t startOfRest(const Command& command, std::span<char*> words) {
  if (std::none_of(command.options.begin(), command.options.end(), takesRest)) {
    return words.size();
  }
  std::size_t at = 2;
  while (at < words.size() && words[at][0] == '-' && std::strcmp(words[at], "--") != 0) {
    const std::string word = words[at++];
    for (const auto& option : command.options) {
      if (!option.value.empty() &&
          ("," + option.names + ",").find("," + word + ",") != std::string::npos) {
        ++at;
      }
    }
  }
  return std::min(at, words.size());
}

// The parser would list all that follows too, and in reverse.
std::string explainUnexpected(const Command& command, const std::string& word) {
  if (word.size() > 1 && word.starts_with('-')) {
    return "there is no option " + quote(word);
  }
  const bool readsFiles =
      std::any_of(command.options.begin(), command.options.end(),
                  [](const Option& option) { return parameterName(option) == "input"; });
  const bool isFile = ::access(word.c_str(), F_OK) == 0;
  return quote(word) + " was not expected" +
         (readsFiles && isFile ? " (put -i before a file)" : "");
}

int parseAndRun(const Command& program, const std::vector<Command>& subcommands,
                std::span<char*> words) {
  CLI::App app(program.summary, program.name);
  app.get_formatter()->label("Positionals", "Arguments");
  app.set_version_flag("--version", program.name + " " HOTFRAME_VERSION);
  for (const auto& command : subcommands) {
    declare(*app.add_subcommand(command.name, command.summary), command);
  }
  declare(app, program);
  app.require_subcommand(0, 1);

  const auto& command = choose(program, subcommands, words);
  if (!command.subcommands.empty()) {
    Command group = command;
    group.name = program.name + " " + command.name;
    group.subcommands.clear();
    return parseAndRun(group, command.subcommands, words.subspan(1));
  }
  const bool isProgram = &command == &program;
  auto rest = words.subspan(startOfRest(command, words));
  try {
    app.parse(static_cast<int>(words.size() - rest.size()), words.data());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto unexpected = app.remaining(/*recurse=*/true);
    const auto cause =
        dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr && !unexpected.empty()
            ? explainUnexpected(command, unexpected.front())
            : error.what();
    throw UsageError(fmt::format("{}: see \"{}{} --help\"", cause, program.name,
                                 isProgram ? "" : " " + command.name));
  }
  if (!command.run) {
    fmt::print(stderr, "{}", app.help());
    return kWrongUsage;
  }
  if (!rest.empty() && std::strcmp(rest.front(), "--") == 0) {
    rest = rest.subspan(1);
  }
  return command.run(collect(isProgram ? app : *app.get_subcommand(command.name), command, rest));
}

void printGenerated(const Command& program, const std::string& kind) {
  if (kind == "man") {
    fmt::print("{}", manualPage(program));
  } else if (kind == "markdown") {
    fmt::print("{}", referencePage(program));
  } else {
    fmt::print("{}", completionScript(program, kind));
  }
}

// The program with its sub-commands, among them one that needs to know all the others.
int runWhole(Command whole, std::span<char*> words) {
  if (!whole.subcommands.empty()) {
    whole.subcommands.push_back({"completion",
                                 "Print a script that makes a shell complete these commands",
                                 {{"shell", "bash|zsh|fish", "bash, zsh or fish"}},
                                 {fmt::format("source <({} completion bash)", whole.name),
                                  fmt::format("{} completion fish | source", whole.name)},
                                 [&](const Parameters& parameters) {
                                   fmt::print("{}",
                                              completionScript(whole, *parameters.get("shell")));
                                   return 0;
                                 }});
  }
  if (words.size() == 3 && std::strcmp(words[1], "--generate") == 0) {
    printGenerated(whole, words[2]);
    return 0;
  }
  auto program = whole;
  program.subcommands.clear();
  return parseAndRun(program, whole.subcommands, words);
}

}  // namespace

Parameters parametersOf(const Options& options, const Parameters& parameters) {
  Parameters chosen;
  for (const auto& option : options) {
    for (const auto& value : parameters.all(parameterName(option))) {
      chosen.add(parameterName(option), value);
    }
  }
  return chosen;
}

int runProgram(const Command& program, const std::vector<Command>& subcommands, int argc,
               char** argv) {
  try {
    auto whole = program;
    whole.subcommands = subcommands;
    const int status = runWhole(std::move(whole), std::span(argv, argc));
    if (std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
    return status;
  } catch (const std::bad_alloc&) {
    std::fputs(fmt::format("{}: out of memory: raise the limit, or ask about less\n", program.name)
                   .c_str(),
               stderr);
    return kFailure;
  } catch (const std::exception& error) {
    std::fputs(fmt::format("{}: {}\n", program.name, printable(error.what())).c_str(), stderr);
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kWrongUsage : kFailure;
  }
}

}  // namespace hotframe
