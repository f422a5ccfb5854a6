// The releases and settings of PHP that go wrong when interrupted. docs/agent.md has the sources.
#pragma once

#include <string_view>

namespace hotframe::php {

// What the JIT has been set to do, at any time and by any process that shares its code.
enum JitUse : unsigned {
  kTraces = 1,
  kCompilesFunctionsLater = 2,  // by the settings of that later time
  kUsesRegisters = 4,           // across loops
  kUsesRegistersInFunctions = 8,
  kCompiledFunctionsWithRegisters = 16,
};

// Takes the digits of opcache.jit, which `function` and `tracing` are names for.
constexpr unsigned usesOfJitMode(long digits) {
  const long trigger = digits / 10 % 10;
  const bool registers = digits / 100 % 10 == 2;
  // In a whole function they need the inferred types of level 3.
  const bool inFunctions = registers && digits % 10 >= 3;
  const auto when = [](bool condition, JitUse use) { return condition ? use : 0U; };
  return when(trigger == 5, kTraces) | when(trigger > 0 && trigger < 5, kCompilesFunctionsLater) |
         when(registers, kUsesRegisters) | when(inFunctions, kUsesRegistersInFunctions) |
         when(inFunctions && trigger == 0, kCompiledFunctionsWithRegisters);
}

struct Engine {
  long version = 0;  // as PHP_VERSION_ID
  unsigned jitUses = 0;
  bool observed = false;  // an extension observes calls
  bool tailCalls = false;
};

// Empty if none is known.
constexpr std::string_view interruptFault(const Engine& engine) {
  const auto before = [&](long fixed) {
    return engine.version / 100 == fixed / 100 && engine.version < fixed;
  };
  const auto jit = [&](unsigned uses) { return (engine.jitUses & uses) == uses; };
  if (jit(kTraces) && (engine.version < 80224 || before(80312))) {
    return "the tracing JIT of this release can crash when interrupted (GH-15502): upgrade to "
           "8.2.24, 8.3.12 or later, or set opcache.jit=1105";
  }
  if (jit(kTraces) && engine.observed && (before(80422) || before(80507))) {
    return "the tracing JIT of this release can crash when interrupted in an observed call "
           "(GH-21910): upgrade to 8.4.22, 8.5.7 or later, or set opcache.jit=1105";
  }
  // At a loop's head it hands over to the interpreter without storing them.
  if (jit(kCompiledFunctionsWithRegisters) ||
      jit(kCompilesFunctionsLater | kUsesRegistersInFunctions)) {
    return "the function JIT loses the variables that it keeps in registers when it is "
           "interrupted: set opcache.jit=1105";
  }
  if (jit(kTraces | kUsesRegisters) && engine.version >= 80400) {
    return "the tracing JIT of this release can lose the variables that it keeps in registers when "
           "it is interrupted: set opcache.jit=1154";
  }
  if (engine.tailCalls && before(80508)) {
    return "the tail-call VM of this release can crash when interrupted (GH-22265): upgrade to "
           "8.5.8 or later";
  }
  return {};
}

// Once all extensions have started, and before a server forks its workers.
void watchEngine() noexcept;

// Any thread. Why the interrupt flag must not be raised right now, or empty.
std::string_view reasonNotToInterrupt() noexcept;

}  // namespace hotframe::php
