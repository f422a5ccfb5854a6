#include "agent/php/frame_walk.h"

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

#if PHP_VERSION_ID >= 80400

std::uintptr_t framelessCallee(EngineMemory& memory, std::uintptr_t frame,
                               std::uintptr_t opline) noexcept {
  const std::optional<zend_op> op = memory.read<zend_op>(opline);
  if (!op || !ZEND_OP_IS_FRAMELESS_ICALL(op->opcode)) {
    return 0;
  }
  // The saved opline stays in place after the call. The result is null for as long as it runs.
  const std::optional<zval> result = memory.read<zval>(frame + op->result.var);
  if (!result || Z_TYPE(*result) != IS_NULL) {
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
                               std::uintptr_t /*opline*/) noexcept {
  return 0;
}

#endif

}  // namespace hotframe::php
