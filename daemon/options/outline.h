// Arranges a program's commands and options for its manual page and its page in docs/reference.
#pragma once

#include "daemon/options/command.h"

namespace hotframe {

struct Outline {
  struct Entry {
    std::string name;  // such as "jit list"
    const Command* command;
    Options own;
    Options shared;
  };
  // An option that many commands take. It is described once.
  struct Shared {
    Option option;
    std::vector<std::string> commands;
  };

  std::vector<Entry> commands;
  std::vector<Shared> shared;
};

// The outline points into the program.
Outline outlineOf(const Command& program);

// "-n, --limit", or nothing for a positional argument.
std::string writtenNames(const Option& option);
// "ROWS", or "[FUNCTION]" for one that may be left out.
std::string placeholderOf(const Option& option);

}  // namespace hotframe
