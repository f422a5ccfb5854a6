#include "agent/php/vm_position.h"

#include <ucontext.h>
#include <unwind.h>

#include <span>

namespace hotframe::php {

std::array<std::uintptr_t, 12> positionsInCallers() noexcept {
  std::array<std::uintptr_t, 12> positions{};
#if defined(__x86_64__) || defined(__aarch64__)
#ifdef __x86_64__
  constexpr int kRegister = 15;
#else
  constexpr int kRegister = 28;
#endif
  std::span<std::uintptr_t> room(positions);
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* argument) {
        auto& left = *static_cast<std::span<std::uintptr_t>*>(argument);
        left.front() = _Unwind_GetGR(frame, kRegister);
        left = left.subspan(1);
        return left.empty() ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &room);
#endif
  return positions;
}

std::uintptr_t positionAtSignal([[maybe_unused]] const void* context) noexcept {
#if defined(__x86_64__)
  return static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_R15];
#elif defined(__aarch64__)
  return static_cast<const ucontext_t*>(context)->uc_mcontext.regs[28];
#else
  return 0;
#endif
}

}  // namespace hotframe::php
