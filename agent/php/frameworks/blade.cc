// Blade's compiled code ends with its template's path, but says nothing of lines. Comments vanish,
// echoes and components add lines, and any package can add directives. What stays is the words of
// each line and their order, so the two texts are lined up by those, as a diff would.

#include <algorithm>
#include <array>
#include <bitset>
#include <climits>
#include <cstdlib>

#include "agent/php/frameworks/templates.h"

namespace hotframe::php {
namespace {

// A bit for each word of a line.
using Words = std::bitset<256>;

bool isPartOfWord(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

void addWord(Words& words, std::string_view word) {
  std::uint32_t hash = 0;
  for (const char c : word) {
    hash = hash * 131 + static_cast<unsigned char>(c);
  }
  words.set(hash * 0x9e3779b1U >> 24);
}

// Of a component's tag that starts there, whose attributes may have `->`, `=>` and quoted text.
std::size_t endOfTag(std::string_view text, std::size_t at) {
  for (char quote = 0; ++at < text.size();) {
    if (text[at] == '"' || text[at] == '\'') {
      quote = quote == 0 ? text[at] : quote == text[at] ? '\0' : quote;
    } else if (quote == 0 && text[at] == '>' && text[at - 1] != '-' && text[at - 1] != '=') {
      break;
    }
  }
  return at;
}

// In the template, leaves out comments and the names of directives, which do not stay. A
// component's tag counts as its first line.
std::vector<Words> wordsByLine(std::string_view text, bool isTemplate) {
  std::vector<Words> lines(1);
  std::size_t line = 0;
  std::size_t tagEnd = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at++;
    const std::string_view rest = isTemplate ? text.substr(start) : "";
    line = start < tagEnd ? line : lines.size() - 1;
    if (rest.starts_with("{{--")) {
      at = std::min(text.find("--}}", start), text.size());
      lines.resize(lines.size() + std::ranges::count(text.substr(start, at - start), '\n'));
    } else if (start >= tagEnd && (rest.starts_with("<x-") || rest.starts_with("<livewire:"))) {
      tagEnd = endOfTag(text, start);
    } else if (rest.starts_with("</x-") && !rest.starts_with("</x-slot") && lines[line].none()) {
      // A component with a slot is rendered where it closes.
      addWord(lines[line], "renderComponent");
      at = std::min(text.find_first_of(">\n", start), text.size());
    } else if (text[start] == '\n') {
      lines.emplace_back();
    } else if (isPartOfWord(text[start])) {
      at = std::find_if_not(text.begin() + at, text.end(), isPartOfWord) - text.begin();
      if (!isTemplate || start == 0 || text[start - 1] != '@') {
        addWord(lines[line], text.substr(start, at - start));
      }
    }
  }
  return lines;
}

// Nothing unless most of the template's line is there. Among equals, the fewer other words the
// better.
std::uint32_t likeness(const Words& compiled, std::size_t compiledCount, const Words& source,
                       std::size_t sourceCount) {
  const Words both = compiled & source;
  const std::size_t shared = both.none() ? 0 : both.count();
  if (shared == 0 || 2 * shared < sourceCount) {
    return 0;
  }
  return static_cast<std::uint32_t>(16 * shared * shared / sourceCount +
                                    8 * shared / compiledCount);
}

// The pairs of lines, in order, that are most alike in sum. A line of neither goes with the one
// before.
std::vector<std::uint32_t> lineUp(const std::vector<Words>& compiled,
                                  const std::vector<Words>& source) {
  // Of a long template only the pairs near the diagonal are tried, which bounds time and memory.
  constexpr std::size_t kMostPairs = 1 << 18;
  const std::size_t width = std::min(source.size(), kMostPairs / compiled.size());
  const auto firstOf = [&](std::size_t row) {
    const std::size_t middle = row * source.size() / compiled.size();
    return std::min(middle - std::min(middle, width / 2), source.size() - width);
  };
  std::vector<std::uint16_t> counts(source.size());
  std::ranges::transform(source, counts.begin(), [](const Words& words) { return words.count(); });

  enum Step : std::uint8_t { kSkipCompiled, kSkipSource, kPair };
  std::vector<Step> steps(compiled.size() * width);
  // The best sum for the rows so far and that many lines of the source.
  std::vector<std::uint32_t> best(source.size() + 1);
  std::size_t reached = 0;
  for (std::size_t row = 0; row < compiled.size(); ++row) {
    const std::size_t first = firstOf(row);
    for (; reached < first + width; ++reached) {
      best[reached + 1] = best[reached];
    }
    const std::size_t count = compiled[row].count();
    std::uint32_t diagonal = best[first];
    for (std::size_t line = first; count != 0 && line < first + width; ++line) {
      const std::uint32_t paired =
          diagonal + likeness(compiled[row], count, source[line], counts[line]);
      diagonal = best[line + 1];
      const std::uint32_t unpaired = std::max(diagonal, best[line]);
      steps[row * width + line - first] = paired > unpaired        ? kPair
                                          : best[line] >= diagonal ? kSkipSource
                                                                   : kSkipCompiled;
      best[line + 1] = std::max(paired, unpaired);
    }
  }

  std::vector<std::uint32_t> lines(compiled.size() + 1);
  for (std::size_t rows = compiled.size(), end = source.size(); rows > 0 && width > 0;) {
    const std::size_t first = firstOf(rows - 1);
    end = std::min(end, first + width);
    const Step step = end > first ? steps[(rows - 1) * width + end - 1 - first] : kSkipCompiled;
    lines[rows] = step == kPair ? static_cast<std::uint32_t>(end) : 0;
    rows -= step == kSkipSource ? 0 : 1;
    end -= step == kSkipCompiled ? 0 : 1;
  }
  for (std::size_t line = 1; line < lines.size(); ++line) {
    lines[line] = lines[line] != 0 ? lines[line] : std::max(lines[line - 1], 1U);
  }
  return lines;
}

// Blade moves the call of a template's layout from `@extends` to the last line.
void placeLayout(std::string_view source, std::string_view compiled,
                 std::vector<std::uint32_t>& lines) {
  const std::size_t extends = source.find("@extends");
  const std::size_t call = compiled.rfind("\n<?php echo $__env->");
  if (extends != source.npos && call != compiled.npos) {
    const auto lineAt = [](std::string_view text, std::size_t at) {
      return static_cast<std::uint32_t>(std::ranges::count(text.substr(0, at), '\n')) + 1;
    };
    std::fill(lines.begin() + lineAt(compiled, call + 1), lines.end(), lineAt(source, extends));
  }
}

}  // namespace

std::optional<Template> readBlade(std::string_view compiled) {
  constexpr std::string_view kOpen = "<?php /**PATH ";
  constexpr std::string_view kClose = " ENDPATH**/ ?>";
  constexpr std::string_view kViews = "/views/";
  constexpr std::ptrdiff_t kMostLines = 16'384;
  const std::size_t open = compiled.ends_with(kClose) ? compiled.rfind(kOpen) : compiled.npos;
  if (open == compiled.npos || open + kOpen.size() + kClose.size() >= compiled.size()) {
    return std::nullopt;
  }
  Template found;
  found.path = compiled.substr(open + kOpen.size());
  found.path.resize(found.path.size() - kClose.size());
  if (std::array<char, PATH_MAX> real; realpath(found.path.c_str(), real.data()) != nullptr) {
    found.path = real.data();
  }
  const std::size_t views = found.path.rfind(kViews);
  found.name = found.path.substr(views != std::string::npos ? views + kViews.size()
                                                            : found.path.rfind('/') + 1);
  compiled = compiled.substr(0, open);
  const std::string source = readSmallFile(found.path);
  const auto isShort = [](std::string_view text) {
    return std::ranges::count(text, '\n') < kMostLines;
  };
  if (!source.empty() && isShort(source) && isShort(compiled)) {
    found.lines = lineUp(wordsByLine(compiled, false), wordsByLine(source, true));
    placeLayout(source, compiled, found.lines);
  }
  return found.name.empty() ? std::nullopt : std::optional(std::move(found));
}

}  // namespace hotframe::php
