#include "daemon/text/parameters.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "daemon/text/escape.h"
#include "daemon/text/reader.h"

namespace hotframe {

void Parameters::add(std::string name, std::string value) {
  entries_.emplace_back(std::move(name), std::move(value));
}

void Parameters::remove(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

std::optional<std::string> Parameters::get(std::string_view name) const {
  auto values = all(name);
  return values.empty() ? std::nullopt : std::optional(std::move(values.back()));
}

std::vector<std::string> Parameters::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : entries_) {
    if (key == name) {
      values.push_back(value);
    }
  }
  return values;
}

std::optional<std::size_t> Parameters::choice(std::string_view name,
                                              const std::vector<std::string_view>& choices) const {
  return parse(name, [&](const std::string& value) -> std::size_t {
    const auto found = std::find(choices.begin(), choices.end(), absl::AsciiStrToLower(value));
    if (found == choices.end()) {
      throw UsageError(fmt::format("{} is not one of: {}", quote(value), fmt::join(choices, ", ")));
    }
    return found - choices.begin();
  });
}

std::vector<Parameters::Entry> Parameters::pairs(std::string_view name) const {
  std::vector<Entry> pairs;
  for (const auto& value : all(name)) {
    const auto equals = value.find('=');
    if (equals == 0 || equals == std::string::npos) {
      refuse(name, quote(value) + " is not of the form KEY=VALUE");
    }
    pairs.emplace_back(value.substr(0, equals), value.substr(equals + 1));
  }
  return pairs;
}

void Parameters::refuse(std::string_view name, std::string_view why) {
  throw UsageError(fmt::format("{}: {}", optionForReader(name), why));
}

}  // namespace hotframe
