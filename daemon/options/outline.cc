#include "daemon/options/outline.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

namespace hotframe {
namespace {

constexpr std::size_t kOftenShared = 4;

void addRunnable(const std::string& prefix, const Command& group, Outline& outline) {
  for (const auto& command : group.subcommands) {
    if (command.subcommands.empty()) {
      outline.commands.push_back({prefix + command.name, &command});
    }
    addRunnable(prefix + command.name + " ", command, outline);
  }
}

std::vector<std::string> commandsWith(const Option& option, const Outline& outline) {
  std::vector<std::string> names;
  for (const auto& entry : outline.commands) {
    if (std::ranges::count(entry.command->options, option) > 0) {
      names.push_back(entry.name);
    }
  }
  return names;
}

}  // namespace

Outline outlineOf(const Command& program) {
  Outline outline;
  addRunnable("", program, outline);
  for (auto& entry : outline.commands) {
    for (const auto& option : entry.command->options) {
      auto commands = commandsWith(option, outline);
      const bool isShared = commands.size() >= kOftenShared && option.names.starts_with('-');
      (isShared ? entry.shared : entry.own).push_back(option);
      if (isShared && commands.front() == entry.name) {
        outline.shared.push_back({option, std::move(commands)});
      }
    }
  }
  return outline;
}

std::string writtenNames(const Option& option) {
  return option.names.starts_with('-') ? absl::StrReplaceAll(option.names, {{",", ", "}}) : "";
}

std::string placeholderOf(const Option& option) {
  return option.value.ends_with('?') ? "[" + option.value.substr(0, option.value.size() - 1) + "]"
                                     : option.value;
}

}  // namespace hotframe
