// Describes a program's command line as data, and runs the command that was asked for. This keeps
// the parsing library in one translation unit.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/text/parameters.h"

namespace hotframe {

struct Option {
  // "--since", or "-n,--limit", or "pid" for a required positional argument. The last name, without
  // its dashes, is the parameter's.
  std::string names;
  // What the help calls the value. Empty for a flag. With "..." at the end, a positional argument
  // takes the whole rest of the command line. With "[" at the start, it is optional and takes any
  // number of words. With "?" at the end, it is optional and takes one. Shell completion offers
  // files for FILE, PATH and DIR, and the choices for "a|b|c".
  std::string value;
  std::string help;
  // What a config file calls it, if it can be set there too.
  std::string key;

  bool operator==(const Option&) const = default;
};

using Options = std::vector<Option>;

inline Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Those of the parameters that these options set.
Parameters parametersOf(const Options& options, const Parameters& parameters);

struct Command {
  std::string name;
  std::string summary;
  Options options;
  std::vector<std::string> examples;
  // Returns the exit status.
  std::function<int(const Parameters&)> run;
  // Of a sub-command that only groups others, as in "hotframe jit list".
  std::vector<Command> subcommands;
  // The PHP extension's variables, each with its ini name as its key. They are only documented.
  Options agentSettings;
};

// Runs the program, or the chosen sub-command if it has any. Reports exceptions on standard error,
// and returns the exit status. "--generate man|markdown|bash|zsh|fish" prints the manual page, the
// page for docs/reference, or a completion script.
int runProgram(const Command& program, const std::vector<Command>& subcommands, int argc,
               char** argv);

}  // namespace hotframe
