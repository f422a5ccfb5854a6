#include "daemon/store/selector.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "daemon/profile/method.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

bool isRegex(const std::string& text) { return RE2(text, RE2::Quiet).ok(); }

// Any of the ways to read the text: as a name, as an expression whose backslashes between words
// separate namespaces, and as it is. That comes last, since it may end inside a \Q.
std::string readingsOf(const std::string& text) {
  static const RE2 kSeparator(R"(\b\\([A-Za-z_]))");
  std::vector<std::string> readings;
  auto separated = "(?:" + text + ")";
  if (RE2::GlobalReplace(&separated, kSeparator, R"(\\\\\1)") > 0 && isRegex(separated)) {
    readings.push_back(separated);
  }
  if (isRegex(text)) {
    readings.push_back(text);
  }
  // No expression has the "(*" of Go's methods and of COUNT(*).
  if (auto name = RE2::QuoteMeta(text);
      name != text && (!readings.empty() || text.find("(*") != std::string::npos)) {
    readings.insert(readings.begin(), std::move(name));
  }
  return readings.empty() ? text : fmt::to_string(fmt::join(readings, "|"));
}

}  // namespace

Pattern::Pattern(const std::string& text)
    : text_(text), regex_(std::make_shared<RE2>(readingsOf(text), RE2::Quiet)) {
  if (!regex_->ok()) {
    throw UsageError(
        fmt::format("{} is not a regular expression ({})", quote(text), regex_->error()));
  }
}

bool Pattern::matches(std::string_view name) const {
  return regex_ && RE2::PartialMatch(re2::StringPiece(name.data(), name.size()), *regex_);
}

bool Pattern::matches(const Function& function) const {
  if (one_) {
    return function.name == one_->name && function.file == one_->file &&
           function.firstLine == one_->firstLine.value_or(function.firstLine);
  }
  return matches(function.name) || (!function.file.empty() && matches(function.file)) ||
         (isProgram(function.kind) && matches(packageOf(function)));
}

const std::string& Pattern::regex() const { return regex_->pattern(); }

bool Selector::matchesRoute(const Context& context) const {
  if (!route || context.route == *route) {
    return true;
  }
  const auto [method, rest] = splitMethod(*route);
  return context.route == rest && context.label(kMethodLabel) == method;
}

bool Selector::matches(const Context& context) const {
  return (!service || context.service == *service) && matchesRoute(context) &&
         std::all_of(labels.begin(), labels.end(), [&](const Label& label) {
           return context.label(label.first) == label.second;
         });
}

Matcher::Matcher(const Selector& selector, const Dictionary& dictionary)
    : selector_(selector),
      everyFocus_(static_cast<Marks>((1U << selector.focus.size()) - 1)),
      contexts_(dictionary.contexts.size()) {
  for (std::uint32_t i = 1; i < contexts_.size(); ++i) {
    if (const auto& context = dictionary.contexts[ContextId{i}]; selector.matches(context)) {
      contexts_[i] = selector.matches(context.measure) ? kWeighed : 1;
    }
  }
  if (selector.choosesStacks()) {
    functions_.resize(dictionary.functions.size());
  }
  for (std::uint32_t i = 1; i < functions_.size(); ++i) {
    const auto& function = dictionary.functions[FunctionId{i}];
    for (std::size_t bit = 0; bit < selector.focus.size(); ++bit) {
      functions_[i] |= static_cast<Marks>(selector.focus[bit].matches(function) ? 1U << bit : 0);
    }
    for (const auto& pattern : selector.ignore) {
      functions_[i] |= pattern.matches(function) ? kIgnored : Marks{};
    }
  }
  if (selector.own) {
    for (const auto& function : dictionary.functions.all()) {
      ownRoles_.push_back(ownRoleOf(function));
    }
  }
  useStacks(dictionary.stacks);
}

void Matcher::useStacks(const Stacks& stacks) {
  stacks_.resize(functions_.empty() ? 0 : stacks.size());
  for (std::uint32_t i = 1; i < stacks_.size(); ++i) {
    const auto& frame = stacks[StackId{i}];
    stacks_[i] = stacks_[indexOf(frame.caller)] | functions_[indexOf(frame.function)];
  }
}

bool Matcher::matches(const Request& request) const {
  return matches(request.end(), request.context) &&
         (!selector_.choosesAmongSamples() ||
          std::any_of(request.steps.begin(), request.steps.end(), [&](const Step& step) {
            return step.weight > Duration{} && matches(step.stack, step.state);
          }));
}

}  // namespace hotframe
