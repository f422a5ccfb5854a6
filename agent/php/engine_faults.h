// The releases and settings of PHP that go wrong when interrupted. docs/agent.md has the sources.
#pragma once

#include <string_view>

namespace hotframe::php {

struct Engine {
  long version = 0;  // as PHP_VERSION_ID
  bool tracingJit = false;
  bool observed = false;  // an extension observes calls
  bool tailCalls = false;
  bool functionJitWithRegisters = false;
  bool tracingJitWithRegisters = false;
};

// The digits of opcache.jit as a number, which `function` and `tracing` are names for.
struct JitMode {
  long digits = 0;

  constexpr bool traces() const { return digits / 10 % 10 == 5; }
  // For a whole function that needs the inferred types of level 3.
  constexpr bool keepsRegistersInLoops() const {
    return digits / 100 % 10 == 2 && (traces() || digits % 10 >= 3);
  }
};

// Empty if none is known.
constexpr std::string_view interruptFault(const Engine& engine) {
  const auto before = [&](long fixed) {
    return engine.version / 100 == fixed / 100 && engine.version < fixed;
  };
  if (engine.tracingJit && (engine.version < 80224 || before(80312))) {
    return "the tracing JIT of this release can crash when interrupted (GH-15502): upgrade to "
           "8.2.24, 8.3.12 or later, or set opcache.jit=1105";
  }
  if (engine.tracingJit && engine.observed && (before(80422) || before(80507))) {
    return "the tracing JIT of this release can crash when interrupted in an observed call "
           "(GH-21910): upgrade to 8.4.22, 8.5.7 or later, or set opcache.jit=1105";
  }
  // At a loop's head it hands over to the interpreter without storing them.
  if (engine.functionJitWithRegisters) {
    return "the function JIT loses the variables that it keeps in registers when it is "
           "interrupted: set opcache.jit=1105";
  }
  if (engine.tracingJitWithRegisters && engine.version >= 80400) {
    return "the tracing JIT of this release can lose the variables that it keeps in registers when "
           "it is interrupted: set opcache.jit=1154";
  }
  if (engine.tailCalls && before(80508)) {
    return "the tail-call VM of this release can crash when interrupted (GH-22265): upgrade to "
           "8.5.8 or later";
  }
  return {};
}

// The PHP that is running, which may be an older release than the one built for.
Engine runningEngine() noexcept;

}  // namespace hotframe::php
