#include "daemon/query/code/chosen_function.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/reader.h"

namespace hotframe {
namespace {

// From best to worst. Only the functions with the best fit are candidates.
enum class Fit { kExact, kButForCase, kLastPart, kAnyPart, kNone };

// As PHP code would spell it, a name may have a leading backslash, an arrow and brackets.
std::string plainName(std::string name) {
  absl::StripAsciiWhitespace(&name);
  absl::AsciiStrToLower(&name);
  if (name.ends_with("()")) {
    name.resize(name.size() - 2);
  }
  if (const auto arrow = name.find("->"); arrow != std::string::npos) {
    name.replace(arrow, 2, "::");
  }
  return name.erase(0, name.starts_with('\\') ? 1 : 0);
}

Fit fitOf(const std::string& name, const std::string& typed, const std::string& plain) {
  if (name == typed) {
    return Fit::kExact;
  }
  const auto own = plainName(name);
  if (own == plain) {
    return Fit::kButForCase;
  }
  if (own.ends_with(plain) && std::string_view(":\\/.").find(own[own.size() - plain.size() - 1]) !=
                                  std::string_view::npos) {
    return Fit::kLastPart;
  }
  return absl::StrContains(own, plain) ? Fit::kAnyPart : Fit::kNone;
}

// "a.js", or "a.js:17" as tables show it. A function that has moved is still found at its old line.
bool isAt(const Function& function, const std::string& location) {
  const auto colon = location.rfind(':');
  std::uint32_t line = 0;
  return function.file == location ||
         (colon != std::string::npos && absl::SimpleAtoi(location.substr(colon + 1), &line) &&
          function.file == std::string_view(location).substr(0, colon) &&
          (!function.hasNamesake || function.firstLine == line));
}

struct FittingFunction {
  FunctionRow row;
  const Function* function = nullptr;
  Amount self;
  Amount heaviest;
  Amount total;
  std::set<std::uint32_t> firstLines;
};

}  // namespace

std::optional<ChosenFunction> chooseFunction(const Source& source, const Parameters& parameters,
                                             FunctionAnswer& answer) {
  constexpr std::size_t kMostCandidates = 20;
  const auto selector = parseSelector(parameters);
  const auto typed = parameters.get("function").value_or("");
  const auto plain = plainName(typed);
  const auto file = parameters.get("file");
  if (plain.empty()) {
    throw UsageError(
        forReader("name a function, or a part of its name, as \"hotframe top\" lists it",
                  "choose a function"));
  }
  const auto times = source.functionTimes(selector);
  const auto unit = source.unit(selector);
  answer.partial = times.partial;
  answer.unit = unit.name;
  answer.profileSeconds = unit.amount(times.profile.sampled());
  if (times.functions.empty()) {
    answer.note = explainNoSamples(source, selector);
    return std::nullopt;
  }

  std::map<FunctionIdentity, FittingFunction> fitting;
  auto best = Fit::kAnyPart;
  for (const auto& time : times.functions) {
    const auto& function = times.profile.dictionary.functions[time.function];
    const auto fit =
        !file || isAt(function, *file) ? fitOf(function.name, typed, plain) : Fit::kNone;
    if (fit < best) {
      best = fit;
      fitting.clear();
    }
    if (fit == best) {
      auto& found = fitting[identityOf(function)];
      addTo(found.self, time.self);
      addTo(found.total, time.total);
      found.function = time.total >= found.heaviest ? &function : found.function;
      found.heaviest = std::max(found.heaviest, time.total);
      found.row = {function.name, function.file, found.function->firstLine,
                   unit.amount(found.total)};
      found.firstLines.insert(function.firstLine);
    }
  }
  if (fitting.empty()) {
    throw NotFoundError(fmt::format(
        "none of the {} with samples has {} in its name{}: {}, or {}",
        counted(times.functions.size(), "function"), quote(typed),
        file && *file != ":0" ? " and is in " + quote(*file) : "",
        forReader("see \"hotframe top -n 0\"", "choose another"),
        times.subset.isWhole()
            ? "try a wider range"
            : forReader("leave out --estimate to read all the samples", "get the exact answer")));
  }
  if (fitting.size() > 1) {
    for (auto& [key, found] : fitting) {
      answer.candidates.push_back(std::move(found.row));
    }
    sortLargestFirst(answer.candidates);
    answer.candidates.resize(std::min(fitting.size(), kMostCandidates));
    answer.note =
        fmt::format("{} fits {}: {}", quote(typed), counted(fitting.size(), "function"),
                    forReader(best == Fit::kExact ? "choose one with --file and its location"
                                                  : "give more of the name",
                              "choose one"));
    return std::nullopt;
  }

  const auto& found = fitting.begin()->second;
  answer.function = found.row;
  answer.selfSeconds = unit.amount(found.self);
  answer.note = caveatsOf(source, selector);
  return ChosenFunction{selector, unit, *found.function, found.total, found.firstLines.size()};
}

void sortLargestFirst(std::vector<FunctionRow>& rows) {
  std::sort(rows.begin(), rows.end(), [](const FunctionRow& a, const FunctionRow& b) {
    return std::tie(b.totalSeconds, a.name, a.file) < std::tie(a.totalSeconds, b.name, b.file);
  });
}

}  // namespace hotframe
