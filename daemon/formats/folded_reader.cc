// Folded stacks: on each line, frames joined by ";", then white space and a count. In the
// differential form every line has two counts, before and after.
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "daemon/formats/profile_builder.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"

namespace hotframe {
namespace {

bool isBlank(char c) { return c == ' ' || c == '\t'; }

std::string_view trimEnd(std::string_view text) {
  while (!text.empty() && isBlank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

// Calls `visit` with the number and the text of each line that is neither blank nor a comment,
// until it gives false.
void forEachStackLine(std::string_view text, auto visit) {
  const char end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  for (std::size_t number = 1; !text.empty(); ++number) {
    auto line = text.substr(0, text.find(end));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.starts_with("\xef\xbb\xbf")) {  // also where files were joined
      line.remove_prefix(3);
    }
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (!line.empty() && !line.starts_with('#') && !line.starts_with("// ") &&
        !visit(number, line)) {
      return;
    }
  }
}

std::string_view lastWord(std::string_view line) {
  const auto blank = line.find_last_of(" \t");
  return blank == std::string_view::npos ? "" : line.substr(blank + 1);
}

// Removes the count from the end of the line, if it has one.
std::optional<long double> takeCount(std::string_view& line) {
  const auto word = lastWord(line);
  if (word.empty() || (std::isdigit(static_cast<unsigned char>(word[0])) == 0 && word[0] != '.')) {
    return std::nullopt;
  }
  std::uint64_t whole = 0;
  long double count = 0;
  if (const auto [end, error] = std::from_chars(word.begin(), word.end(), whole);
      end == word.end() && error == std::errc{}) {
    count = static_cast<long double>(whole);
  } else if (const auto real = std::from_chars(word.begin(), word.end(), count);
             real.ptr != word.end() || real.ec != std::errc{}) {
    return std::nullopt;
  }
  line = trimEnd(line.substr(0, line.size() - word.size()));
  return count;
}

// Skipping "1,234" or "-5" would drop a stack that is plainly meant, and reading it would be a
// guess.
void refuseOddCount(std::size_t number, std::string_view line) {
  const auto word = lastWord(line);
  if (word.find_first_not_of("0123456789.,'+-") == std::string_view::npos &&
      word.find_first_of("0123456789") != std::string_view::npos) {
    throw std::runtime_error(fmt::format(
        "line {} has the count {}: write it without a sign or separators, like 1234 or 12.5",
        number, quote(word)));
  }
}

enum class Column { kOnly, kBefore, kAfter };

Column chooseColumn(std::string_view text, const ReadOptions& options,
                    std::vector<std::string>& warnings) {
  bool differential = false;
  forEachStackLine(text, [&](std::size_t /*number*/, std::string_view line) {
    if (!takeCount(line)) {
      return true;
    }
    differential = takeCount(line).has_value();
    return differential;
  });
  const auto wanted = absl::AsciiStrToLower(options.measure.value_or(""));
  if (wanted == "count" || (!differential && wanted.empty())) {
    return Column::kOnly;
  }
  if (!differential) {
    throw UsageError(optionForReader("measure") +
                     ": its stacks have one count each, so there is none to choose");
  }
  if (wanted.empty()) {
    warnings.emplace_back(
        "its stacks have two counts, and this is the second: --measure before gives the first");
  } else if (wanted != "before" && wanted != "after") {
    throw UsageError(fmt::format("{}: it has no {}: choose before or after",
                                 optionForReader("measure"), quote(wanted)));
  }
  return wanted == "before" ? Column::kBefore : Column::kAfter;
}

}  // namespace

bool startsLikeFolded(std::string_view text) {
  constexpr std::size_t kLinesToLookAt = 100;
  std::size_t lines = 0;
  std::size_t withCount = 0;
  forEachStackLine(text, [&](std::size_t /*number*/, std::string_view line) {
    withCount += takeCount(line) ? 1 : 0;
    return ++lines < kLinesToLookAt;
  });
  return withCount > 0 && 2 * withCount >= lines;
}

ForeignProfile readFolded(std::string_view text, const ReadOptions& options) {
  constexpr std::size_t kListed = 5;
  std::vector<std::string> warnings;
  const auto column = chooseColumn(text, options, warnings);
  const auto unit = CountUnit::named(options.unit.value_or("samples"));
  ProfileBuilder builder(unit);
  const auto context = builder.context({});
  HashMap<std::string_view, ProfileBuilder::Place> places;
  std::size_t read = 0;
  std::size_t skipped = 0;
  std::vector<std::size_t> firstSkipped;

  forEachStackLine(text, [&](std::size_t number, std::string_view line) {
    auto count = takeCount(line);
    if (!count) {
      refuseOddCount(number, line);
      if (skipped++ < kListed) {
        firstSkipped.push_back(number);
      }
      return true;
    }
    if (column != Column::kOnly) {
      const auto before = takeCount(line);
      count = column == Column::kBefore ? before : count;
    }
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
    for (bool more = true; more;) {
      const auto name = line.substr(0, line.find(';'));
      more = name.size() < line.size();
      line.remove_prefix(std::min(line.size(), name.size() + 1));
      const auto [at, isNew] = places.try_emplace(name);
      if (isNew) {
        at->second = builder.place(builder.function({std::string(name)}), 0);
      }
      builder.push({&at->second, 1});
    }
    const auto ticks = unit.unit.name == "samples" ? std::min(std::round(*count), 1e18L) : 0;
    builder.add({.context = context, .ticks = static_cast<std::uint64_t>(ticks)}, *count);
    ++read;
    return true;
  });

  if (read == 0 && skipped == 0) {
    throw std::runtime_error("it is empty");
  }
  if (read < skipped) {
    throw std::runtime_error(fmt::format(
        "it is not a recording, a pprof file or folded stacks: line {} does not end in a count",
        firstSkipped.front()));
  }
  auto result = builder.finish();
  result.measure = column == Column::kOnly     ? "count"
                   : column == Column::kBefore ? "before"
                                               : "after";
  result.measures = column == Column::kOnly ? std::vector{result.measure}
                                            : std::vector<std::string>{"before", "after"};
  result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
  if (skipped > 0) {
    result.partial = true;
    result.warnings.push_back(fmt::format("skipped {} without a count: line {}{}",
                                          counted(skipped, "line"), fmt::join(firstSkipped, ", "),
                                          skipped > kListed ? "..." : ""));
  }
  return result;
}

}  // namespace hotframe
