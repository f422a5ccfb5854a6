#include "agent/php/engine_faults.h"

// Most of these releases cannot be installed, so the bounds are checked here, by the compiler.

namespace hotframe::php {
namespace {

constexpr bool has(const Engine& engine, std::string_view report) {
  return interruptFault(engine).find(report) != std::string_view::npos;
}

constexpr unsigned kPlainTracing = usesOfJitMode(1154);

static_assert(interruptFault({80133}).empty());
static_assert(has({80133, kPlainTracing}, "GH-15502") && has({80223, kPlainTracing}, "GH-15502"));
static_assert(has({80311, kPlainTracing}, "GH-15502"));
static_assert(interruptFault({80224, kPlainTracing, true}).empty());
static_assert(interruptFault({80312, kPlainTracing, true}).empty());

static_assert(has({80421, kPlainTracing, true}, "GH-21910"));
static_assert(has({80506, kPlainTracing, true}, "GH-21910"));
static_assert(interruptFault({80421, kPlainTracing, false}).empty());
static_assert(interruptFault({80422, kPlainTracing, true}).empty());

static_assert(has({80507, 0, false, true}, "GH-22265"));
static_assert(interruptFault({80507, kPlainTracing, true, false}).empty());
static_assert(interruptFault({80508, kPlainTracing, true, true}).empty());

constexpr bool losesRegisters(long version, long mode, long laterMode = 0) {
  return has({version, usesOfJitMode(mode) | usesOfJitMode(laterMode)}, "registers");
}

static_assert(losesRegisters(80509, 1205) && losesRegisters(80237, 233));
static_assert(losesRegisters(80427, 1254) && !losesRegisters(80237, 1254));
static_assert(!losesRegisters(80509, 1105) && !losesRegisters(80509, 1202));
// Code that is waiting to be compiled takes the registers of the later mode.
static_assert(losesRegisters(80237, 1135, 1254) && losesRegisters(80427, 1154, 1201));
static_assert(!losesRegisters(80237, 1105, 1254));

}  // namespace
}  // namespace hotframe::php
