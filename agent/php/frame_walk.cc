#include "agent/php/frame_walk.h"

// After PHP's own headers.
#include <zend_fibers.h>

#if PHP_VERSION_ID >= 80400
// Weak, so that an older PHP can load the library far enough to be told that it does not fit.
#pragma weak zend_flf_functions
#endif

namespace hotframe::php {

// The placeholder is part of the outermost generator, and each generator's `parent` is the one it
// delegates to. The engine's own helper would relink their frames, which only it may do.
Delegators::Delegators(EngineMemory& memory, std::uintptr_t placeholder,
                       const agent::NotedFrame& running) noexcept {
  for (std::uintptr_t next = placeholder - offsetof(zend_generator, execute_fake); next != 0;) {
    const std::optional<zend_generator> generator = memory.read<zend_generator>(next);
    if (!generator || generator->std.ce != zend_ce_generator) {
      break;
    }
    const std::uintptr_t address = addressOf(generator->execute_data);
    const zend_execute_data* frame = memory.frame(address);
    if (frame == nullptr) {
      if (running.address == 0) {
        return;
      }
      break;
    }
    const agent::NotedFrame noted = noteFrame(address, *frame);
    if (address == running.address && noted.function == running.function) {
      // A placeholder stands for at least one, unless a new generator has taken its memory.
      if (frames().empty()) {
        break;
      }
      return;
    }
    if (first_ == 0) {
      frames_[0] = kGap;
      return;
    }
    frames_[--first_] = noted;
    next = addressOf(generator->node.parent);
  }
  // They are read later than the rest, and have moved on since.
  first_ = frames_.size() - 1;
  frames_.back() = kGap;
}

bool isResumedByEngine(EngineMemory& memory, const StackLocation& stack,
                       const agent::NotedFrame& noted, std::uint32_t callInfo) noexcept {
  const auto word = [&](std::uintptr_t address) { return memory.read<std::uintptr_t>(address); };
  std::uintptr_t generator = 0;
  if (noted.kind == kDelegationFrame) {
    // It has no mark, and the compiler is free to link it last.
    if ((loadRacy(stack.globals.flags) & EG_FLAGS_IN_SHUTDOWN) == 0) {
      return false;
    }
    generator = noted.address - offsetof(zend_generator, execute_fake);
  } else if ((callInfo & ZEND_CALL_GENERATOR) != 0) {
    generator = word(noted.address + offsetof(zend_execute_data, return_value)).value_or(0);
  } else {
    const auto fiber = memory.read<zend_fiber>(addressOf(loadRacy(stack.globals.active_fiber)));
    return fiber && addressOf(fiber->stack_bottom) == noted.address &&
           (fiber->flags & ZEND_FIBER_FLAG_DESTROYED) != 0;
  }
  // A generator is linked before it is marked, so the link is read again afterwards.
  const auto state = memory.read<zend_generator>(generator);
  const auto marks = noted.kind == kDelegationFrame ? 0 : ZEND_GENERATOR_CURRENTLY_RUNNING;
  return state && state->std.ce == zend_ce_generator && (state->flags & marks) == marks &&
         word(noted.address + offsetof(zend_execute_data, prev_execute_data)) == 0U;
}

void noteFleetingBuiltIn(EngineMemory& memory, agent::NotedFrame& noted,
                         std::uintptr_t receiver) noexcept {
  const auto function = memory.read<zend_internal_function>(noted.function);
  if (!function || function->type != ZEND_INTERNAL_FUNCTION ||
      (function->fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_CALL_VIA_TRAMPOLINE)) == 0) {
    return;
  }
  // FFI's have no class, but are called as methods.
  const std::uintptr_t type =
      function->scope != nullptr || receiver == 0
          ? addressOf(function->scope)
          : memory.read<std::uintptr_t>(receiver + offsetof(zend_object, ce)).value_or(0);
  const bool closure = (function->fn_flags & ZEND_ACC_CLOSURE) != 0;
  noted = {noted.address,    type, 0, addressOf(function->function_name), kFleetingBuiltInFrame,
           closure ? 1U : 0U};
}

#if PHP_VERSION_ID >= 80400

std::uintptr_t framelessCallee(EngineMemory& memory, std::uintptr_t frame, std::uintptr_t opline,
                               bool isLeaf) noexcept {
  const std::optional<zend_op> op = memory.read<zend_op>(opline);
  if (!op || !ZEND_OP_IS_FRAMELESS_ICALL(op->opcode)) {
    return 0;
  }
  // The saved opline stays in place after the call. The result is null for as long as it runs.
  // Under a callback or a destructor, the call is not over whatever it has put there.
  const std::optional<zval> result = memory.read<zval>(frame + op->result.var);
  if (!result || (isLeaf && Z_TYPE(*result) != IS_NULL)) {
    return 0;
  }
  for (std::uint32_t index = 0; zend_flf_functions[index] != nullptr; ++index) {
    if (index == op->extended_value) {
      return addressOf(zend_flf_functions[index]);
    }
  }
  return 0;
}

#else

std::uintptr_t framelessCallee(EngineMemory& /*memory*/, std::uintptr_t /*frame*/,
                               std::uintptr_t /*opline*/, bool /*isLeaf*/) noexcept {
  return 0;
}

#endif

}  // namespace hotframe::php
