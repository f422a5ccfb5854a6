#include "agent/php/engine_faults.h"

// Most of these releases cannot be installed, so the bounds are checked here, by the compiler.

namespace hotframe::php {
namespace {

constexpr bool has(const Engine& engine, std::string_view report) {
  return interruptFault(engine).find(report) != std::string_view::npos;
}

static_assert(interruptFault({80133}).empty());
static_assert(has({80133, true}, "GH-15502") && has({80223, true}, "GH-15502"));
static_assert(has({80311, true}, "GH-15502"));
static_assert(interruptFault({80224, true, true}).empty());
static_assert(interruptFault({80312, true, true}).empty());

static_assert(has({80421, true, true}, "GH-21910") && has({80506, true, true}, "GH-21910"));
static_assert(interruptFault({80421, true, false}).empty());
static_assert(interruptFault({80422, true, true}).empty());

static_assert(has({80507, false, false, true}, "GH-22265"));
static_assert(interruptFault({80507, true, true, false}).empty());
static_assert(interruptFault({80508, true, true, true}).empty());

static_assert(has({.version = 80509, .functionJitWithRegisters = true}, "registers"));
static_assert(has({.version = 80427, .tracingJitWithRegisters = true}, "registers"));
static_assert(interruptFault({.version = 80237, .tracingJitWithRegisters = true}).empty());
static_assert(JitMode{1205}.keepsRegistersInLoops() && JitMode{233}.keepsRegistersInLoops());
static_assert(!JitMode{1105}.keepsRegistersInLoops() && !JitMode{1202}.keepsRegistersInLoops());
static_assert(JitMode{1254}.traces() && !JitMode{1235}.traces());

}  // namespace
}  // namespace hotframe::php
