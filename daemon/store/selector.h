// Which samples and requests a question is about.
#pragma once

#include <memory>
#include <optional>

#include "daemon/profile/packages.h"
#include "daemon/profile/profile.h"

namespace re2 {
class RE2;
}

namespace hotframe {

// Chooses functions: those that a regular expression matches anywhere in their name, file or
// package, or else exactly one.
class Pattern {
 public:
  struct OneFunction {
    std::string name;
    std::string file;
    std::optional<std::uint32_t> firstLine;  // without it, any
  };

  // It also matches a name that is typed as it is printed, such as App\Cart. Throws UsageError.
  explicit Pattern(const std::string& text);
  explicit Pattern(OneFunction function) : text_(function.name), one_(std::move(function)) {}

  bool matches(std::string_view name) const;
  bool matches(const Function& function) const;
  // As it was typed.
  const std::string& text() const { return text_; }
  const std::optional<OneFunction>& oneFunction() const { return one_; }
  // Only if it is not of one function.
  const std::string& regex() const;

 private:
  std::string text_;
  std::optional<OneFunction> one_;
  std::shared_ptr<const re2::RE2> regex_;
};

struct Selector {
  Second since = Second::min();
  Second until = Second::max();  // not included

  std::optional<std::string> service;
  std::optional<std::string> route;
  std::vector<Label> labels;

  // These three choose among samples. Losses and request totals have no stack or state.
  std::optional<ThreadState> state;
  std::vector<Pattern> focus;   // a stack must match each of them, of which there are at most seven
  std::vector<Pattern> ignore;  // and none of these

  // Chooses among samples and losses. If it is empty, the source's own does, which is time but for
  // another tool's file. Without it, all do, and only their contexts tell their weights apart.
  std::optional<std::string> measure = "";

  // Stacks keep only their root and the application's own frames, after the patterns have chosen.
  bool own = false;

  // A route stands for all its methods, unless it begins with one.
  bool matchesRoute(const Context& context) const;
  bool choosesWithinServices() const { return route || !labels.empty(); }
  bool covers(Second time) const { return since <= time && time < until; }
  bool matches(const Context& context) const;
  bool matches(const Measure& other) const { return !measure || other.name == measureName(); }
  std::string measureName() const { return measure && !measure->empty() ? *measure : kTimeMeasure; }
  bool choosesStacks() const { return !focus.empty() || !ignore.empty(); }
  bool choosesAmongSamples() const { return state || choosesStacks(); }
  Selector withAllSamples() const {
    return {since, until, service, route, labels, {}, {}, {}, measure};
  }
};

// A selector applied to one dictionary, so that testing a record takes a look-up or two.
class Matcher {
 public:
  Matcher(const Selector& selector, const Dictionary& dictionary);

  bool matches(Second time, ContextId context) const {
    return selector_.covers(time) && contexts_[indexOf(context)] != 0;
  }
  // For samples and losses, which have to be of the right measure too.
  bool weighs(ContextId context) const { return contexts_[indexOf(context)] == kWeighed; }
  bool weighs(Second time, ContextId context) const {
    return weighs(context) && selector_.covers(time);
  }
  // The patterns that a function matches. A stack has those of all its functions.
  using Marks = std::uint8_t;
  Marks marksOf(FunctionId function) const { return functions_[indexOf(function)]; }
  bool matches(Marks marks, ThreadState state) const {
    return selector_.state.value_or(state) == state && marks == everyFocus_;
  }
  bool matches(StackId stack, ThreadState state) const {
    return matches(stacks_.empty() ? Marks{} : stacks_[indexOf(stack)], state);
  }
  bool matches(const Request& request) const;
  // Only if the selector asks for own code.
  OwnRole roleOf(FunctionId function) const { return ownRoles_[indexOf(function)]; }

  // For when the dictionary has been given other stacks over the same functions.
  void useStacks(const Stacks& stacks);

 private:
  static constexpr std::uint8_t kWeighed = 2;
  // The bits below it are one for each focus.
  static constexpr Marks kIgnored = 0x80;

  const Selector& selector_;
  Marks everyFocus_;
  std::vector<std::uint8_t> contexts_;
  // Both are empty without patterns.
  std::vector<std::uint8_t> functions_;
  std::vector<std::uint8_t> stacks_;
  std::vector<OwnRole> ownRoles_;  // by function, if the selector asks
};

}  // namespace hotframe
