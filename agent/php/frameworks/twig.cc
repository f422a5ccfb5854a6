// Twig's compiled code ends with methods that return its lines, its name and its path.

#include <algorithm>
#include <charconv>

#include "agent/php/frameworks/templates.h"

namespace hotframe::php {
namespace {

// Drops all up to the end of `mark`.
bool skipPast(std::string_view& text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  text.remove_prefix(at == text.npos ? text.size() : at + mark.size());
  return at != text.npos;
}

std::optional<std::uint32_t> takeNumber(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" ,=>"), text.size()));
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(end - text.begin());
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

std::string takeQuoted(std::string_view& text) {
  std::string value;
  for (skipPast(text, "\""); !text.empty() && text.front() != '"'; text.remove_prefix(1)) {
    text.remove_prefix(text.front() == '\\' && text.size() > 1 ? 1 : 0);
    value += text.front();
  }
  skipPast(text, "\"");
  return value;
}

}  // namespace

std::string_view twigClassIn(std::string_view text) noexcept {
  constexpr std::string_view kPrefix = "__TwigTemplate_";
  text.remove_prefix(std::min(text.find(kPrefix), text.size()));
  return text.substr(0, text.find_first_not_of("0123456789abcdef", kPrefix.size()));
}

std::optional<Template> readTwig(std::string_view compiled) {
  const auto compiledLines = static_cast<std::size_t>(std::ranges::count(compiled, '\n')) + 1;
  std::optional<Template> found;
  // Each embedded template is one more class.
  for (std::string_view rest = compiled; skipPast(rest, "\n    public function getDebugInfo()") &&
                                         skipPast(rest, "return array (");) {
    std::vector<std::uint32_t>& lines = (found ? *found : found.emplace()).lines;
    while (const std::optional<std::uint32_t> from = takeNumber(rest)) {
      if (*from <= compiledLines) {
        lines.resize(std::max<std::size_t>(lines.size(), *from + 1));
        lines[*from] = takeNumber(rest).value_or(0);
      }
    }
    if (!skipPast(rest, "function getSourceContext()") || !skipPast(rest, "Source(")) {
      return std::nullopt;
    }
    takeQuoted(rest);  // the template's text, when debugging
    found->name = takeQuoted(rest);
    found->path = takeQuoted(rest);
  }
  if (!found || found->name.empty()) {
    return std::nullopt;
  }
  for (std::size_t line = 1; line < found->lines.size(); ++line) {
    found->lines[line] = found->lines[line] != 0 ? found->lines[line] : found->lines[line - 1];
  }
  if (found->path.empty()) {
    // A template that was made from a string is named by that string, or by its hash.
    const bool isInline = found->name.find_first_of("{<\n ") != std::string::npos ||
                          found->name.starts_with("__string_template__");
    found->path = found->name = isInline ? "{inline template}" : found->name;
  }
  return found;
}

}  // namespace hotframe::php
