// Where the interpreter is in the running function. It saves that only before what may fail, which
// neither arithmetic nor an allocation counts as. But it has it in a register that a called
// function must restore.
//
// These give guesses, of which only one that lies in that function's code may be believed.
#pragma once

#include <array>
#include <cstdint>

namespace hotframe::php {

// In a handler of the heap, which PHP jumps to without using that register.
[[gnu::always_inline]] inline std::uintptr_t positionInRegister() noexcept {
  std::uintptr_t position = 0;
#if defined(__x86_64__)
  asm volatile("mov %%r15, %0" : "=r"(position));
#elif defined(__aarch64__)
  asm volatile("mov %0, x28" : "=r"(position));
#endif
  return position;
}

// Deeper in the allocator: that register in each of the nearest native frames. It takes
// microseconds.
std::array<std::uintptr_t, 12> positionsInCallers() noexcept;

// In a signal handler, with its ucontext_t. Where a function has reused the register, the saved
// position is nearly always right, since the interpreter calls little without saving it first.
std::uintptr_t positionAtSignal(const void* context) noexcept;

}  // namespace hotframe::php
