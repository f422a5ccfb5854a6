#include "daemon/options/reference_page.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "daemon/options/outline.h"

namespace hotframe {
namespace {

constexpr const char* kNotice = "<!-- Generated: ninja -C build update_reference -->\n\n";

std::string usageOf(const Option& option) {
  return std::string(
      absl::StripAsciiWhitespace(writtenNames(option) + " " + placeholderOf(option)));
}

std::string sentenceOf(const Option& option) {
  return absl::StrReplaceAll(option.help, {{"*", "\\*"}, {"|", "\\|"}, {"<", "\\<"}}) + ".";
}

std::string itemOf(const Option& option) {
  return fmt::format("- `{}`: {}\n", usageOf(option), sentenceOf(option));
}

std::string sectionOf(const Outline::Entry& entry) {
  auto text =
      fmt::format("\n## {}\n\n{}.\n\n```sh\n{}\n```\n{}", entry.name, entry.command->summary,
                  fmt::join(entry.command->examples, "\n"), entry.own.empty() ? "" : "\n");
  for (const auto& option : entry.own) {
    text += itemOf(option);
  }
  return text;
}

// Each under the list of the commands that take it.
std::string sharedOptionsOf(Outline outline) {
  std::string text = "\n## Shared options\n";
  auto& left = outline.shared;
  while (!left.empty()) {
    const auto commands = left.front().commands;
    const auto isOfThese = [&](const auto& shared) { return shared.commands == commands; };
    text += fmt::format("\nFor `{}`:\n\n", fmt::join(commands, "`, `"));
    for (const auto& shared : left) {
      text += isOfThese(shared) ? itemOf(shared.option) : "";
    }
    std::erase_if(left, isOfThese);
  }
  return text;
}

std::string commandsPage(const Command& program) {
  std::string page =
      "# Commands\n\n"
      "`hotframe COMMAND --help` prints the same text. Most commands also take the "
      "[shared options](#shared-options).\n"
      "[Queries](queries.md) explains times, filters, columns and exit statuses.\n";
  const auto outline = outlineOf(program);
  for (const auto& entry : outline.commands) {
    page += sectionOf(entry);
  }
  return page + sharedOptionsOf(outline);
}

std::string settingsPage(const Command& daemon) {
  std::string page =
      "# Settings\n\n## The extension\n\n"
      "Set each in PHP's environment or in `php.ini`. [The agent](agent.md#settings) says which "
      "wins.\n\n| Variable | Ini name | Meaning |\n| --- | --- | --- |\n";
  for (const auto& setting : daemon.agentSettings) {
    page += fmt::format("| `{}` | `{}` | {} |\n", setting.names, setting.key, sentenceOf(setting));
  }
  page +=
      "\n## The daemon\n\n"
      "Set each in [the config file](daemon.md#the-config-file), or as an option of `hotframed`."
      "\n\n| Key | Option | Meaning |\n| --- | --- | --- |\n";
  std::string others;
  for (const auto& option : daemon.options) {
    if (option.key.empty()) {
      others += itemOf(option);
    } else {
      page += fmt::format("| `{}` | `{}` | {} |\n", option.key,
                          absl::StrReplaceAll(usageOf(option), {{"|", "\\|"}}), sentenceOf(option));
    }
  }
  return page + "\nThese are only options:\n\n" + others;
}

}  // namespace

std::string referencePage(const Command& program) {
  return kNotice + (program.subcommands.empty() ? settingsPage(program) : commandsPage(program));
}

}  // namespace hotframe
