// The releases and settings of PHP that go wrong when they are interrupted.
//
// An extension that does nothing but set the interrupt flag shows these faults. It crashes 8.1.13
// under the tracing JIT (GH-15502, GH-21910). It changes a loop's result under the function JIT on
// 8.1.13, 8.2.37 and 8.5.9, and under the tracing JIT on 8.4.27 and 8.5.9. For the tail-call VM see
// GH-21922 and GH-22265. That 8.5.8 has their fixes is inferred from the dates.
#pragma once

#include <string_view>

namespace hotframe::php {

// What the JIT has been set to do, at any time and by any process that shares its code.
enum JitUse : unsigned {
  kTraces = 1,
  kCompilesFunctionsLater = 2,  // by the settings of that later time
  kUsesRegistersInFunctions = 4,
  kCompiledFunctionsWithRegisters = 8,
};

// Takes the digits of opcache.jit, which `function` and `tracing` are names for.
constexpr unsigned usesOfJitMode(long digits) {
  const long trigger = digits / 10 % 10;
  // In a whole function they need the inferred types of level 3.
  const bool registers = digits / 100 % 10 == 2 && digits % 10 >= 3;
  const auto when = [](bool condition, JitUse use) { return condition ? use : 0U; };
  return when(trigger == 5, kTraces) | when(trigger > 0 && trigger < 5, kCompilesFunctionsLater) |
         when(registers, kUsesRegistersInFunctions) |
         when(registers && trigger == 0, kCompiledFunctionsWithRegisters);
}

struct Engine {
  long version = 0;  // as PHP_VERSION_ID
  unsigned jitUses = 0;
  bool tailCalls = false;
};

// Empty if none is known.
constexpr std::string_view interruptFault(const Engine& engine) {
  const auto jit = [&](unsigned uses) { return (engine.jitUses & uses) == uses; };
  if (jit(kTraces)) {
    return "the tracing JIT compiles other code when it is interrupted, and in some releases "
           "crashes";
  }
  // At a loop's head it hands over to the interpreter without storing them.
  if (jit(kCompiledFunctionsWithRegisters) ||
      jit(kCompilesFunctionsLater | kUsesRegistersInFunctions)) {
    return "the function JIT loses the variables that it keeps in registers when it is "
           "interrupted: set opcache.jit=1105";
  }
  if (engine.tailCalls && engine.version < 80508) {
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
