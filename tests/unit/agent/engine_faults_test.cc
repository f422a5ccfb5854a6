#include "agent/php/engine_faults.h"

// Most of these releases cannot be installed, so the bounds are checked here, by the compiler.

namespace hotframe::php {
namespace {

constexpr bool has(const Engine& engine, std::string_view report) {
  return interruptFault(engine).find(report) != std::string_view::npos;
}

static_assert(interruptFault({80133}).empty());
static_assert(has({80237, usesOfJitMode(1154)}, "tracing JIT"));
static_assert(has({80507, 0, true}, "GH-22265"));
static_assert(interruptFault({80507, 0, false}).empty() &&
              interruptFault({80508, 0, true}).empty());

constexpr bool losesRegisters(long version, long mode, long laterMode = 0) {
  return has({version, usesOfJitMode(mode) | usesOfJitMode(laterMode)}, "registers");
}

static_assert(losesRegisters(80509, 1205) && losesRegisters(80237, 233));
static_assert(!losesRegisters(80509, 1105) && !losesRegisters(80509, 1202));
// Code that is waiting to be compiled takes the registers of the later mode.
static_assert(losesRegisters(80237, 1135, 1205) && losesRegisters(80427, 1115, 1215));

}  // namespace
}  // namespace hotframe::php
