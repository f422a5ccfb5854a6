#include "daemon/query/findings/commands.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "daemon/text/escape.h"

namespace hotframe {

std::string shellWord(std::string_view word) {
  const auto isPlain = [](char c) {
    return absl::ascii_isalnum(c) ||
           std::string_view("_-./:,=@+~").find(c) != std::string_view::npos;
  };
  if (!word.empty() && word.find_first_of("=~") != 0 && std::ranges::all_of(word, isPlain)) {
    return std::string(word);
  }
  if (printable(word) == word) {
    return "'" + absl::StrReplaceAll(std::string(word), {{"'", R"('\'')"}}) + "'";
  }
  return "$'" +
         printable(absl::StrReplaceAll(std::string(word), {{"\\", R"(\x5c)"}, {"'", R"(\x27)"}})) +
         "'";
}

std::string shellOptions(const Parameters& options) {
  std::string text;
  for (const auto& [name, value] : options.entries()) {
    text += " --" + name;
    if (!value.empty()) {
      text += (value.starts_with('-') ? '=' : ' ') + shellWord(value);
    }
  }
  return text;
}

}  // namespace hotframe
