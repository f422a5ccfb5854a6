#include "daemon/store/selector.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "daemon/profile/method.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"

namespace hotframe {

Pattern::Pattern(const std::string& text) : regex_(std::make_shared<RE2>(text, RE2::Quiet)) {
  if (!regex_->ok()) {
    throw UsageError(fmt::format(
        "{} is not a regular expression ({}){}", quote(text), regex_->error(),
        text.find('\\') == std::string::npos ? "" : ": write a namespace separator as \\\\"));
  }
}

bool Pattern::matches(std::string_view name) const {
  return RE2::PartialMatch(re2::StringPiece(name.data(), name.size()), *regex_);
}

bool Pattern::matches(const Function& function) const {
  return matches(function.name) || (!function.file.empty() && matches(function.file)) ||
         (isProgram(function.kind) && matches(packageOf(function)));
}

const std::string& Pattern::text() const { return regex_->pattern(); }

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
    : selector_(selector), contexts_(dictionary.contexts.size()) {
  for (std::uint32_t i = 1; i < contexts_.size(); ++i) {
    if (const auto& context = dictionary.contexts[ContextId{i}]; selector.matches(context)) {
      contexts_[i] = selector.matches(context.measure) ? kWeighed : 1;
    }
  }
  if (selector.focus || selector.ignore) {
    functions_.resize(dictionary.functions.size());
  }
  for (std::uint32_t i = 1; i < functions_.size(); ++i) {
    const auto& function = dictionary.functions[FunctionId{i}];
    functions_[i] = (selector.focus && selector.focus->matches(function) ? kFocused : 0) |
                    (selector.ignore && selector.ignore->matches(function) ? kIgnored : 0);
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
