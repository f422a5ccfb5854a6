// Follows a thread's chain of frames and hands each on as plain numbers. It trusts no link, so any
// thread may use it, and it looks at a frame's function only if that will be gone too soon.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "agent/core/sampling/interpreter.h"
#include "agent/php/engine_memory.h"
#include "agent/php/script_loads.h"
#include "agent/php/unset_bytes.h"

namespace hotframe::php {

// The values of NotedFrame::kind.
enum FrameKind : std::uint32_t {
  kFunctionFrame,
  // `identity` is its run-time cache, as the function's address is soon reused. `detail` is 1 in a
  // note, which is read later.
  kClosureFrame,
  kScriptFrame,  // a file or eval
  // `identity` is its file, `detail` its first line, and `function` its number on that line.
  kPlacedClosureFrame,
  kPlacedScriptFrame,  // `identity` is its file
  // A built-in function that PHP made for one closure or call, as for md5(...) and FFI. `identity`
  // is its name and `function` its class. `detail` is 1 for a closure.
  kFleetingBuiltInFrame,
  kDelegationFrame,  // stands for the generators that wait in `yield from`; a walk replaces it
  kFramelessFrame,   // an internal function that PHP 8.4 and later call without a frame
  kGcFrame,
  kCompileFrame,
  kCallFrame,  // what a built-in function is asking of a server; `detail` is the call's ticket
  kHookFrame,  // a WordPress hook, as the caller of the method that runs it; `identity` is its
               // object
  kGapFrame,   // frames left out
};

// Work of the engine that has no frame. Each holds the frame that caused it, while it goes on.
struct EngineWork {
  static constexpr std::uintptr_t kNone = 1;
  std::atomic<std::uintptr_t> gc = kNone;
  std::atomic<std::uintptr_t> compile = kNone;
  // The frame of a built-in function, and the ticket that names its statement or outbound call.
  std::atomic<std::uintptr_t> call = kNone;
  std::atomic<std::uint32_t> callTicket = 0;
  // In WordPress: the method that runs a hook's callbacks, and the reference in `$wp_filter`.
  std::atomic<std::uintptr_t> hookRunner = 0;
  std::atomic<std::uintptr_t> hookTable = 0;
  // The nameless function of the frame that Swoole puts under each coroutine.
  std::atomic<std::uintptr_t> coroutineBottom = kNone;
  // Counts each start and end of a request, so it is odd while there are objects and classes.
  std::atomic<std::uint32_t> startsAndEnds = 0;
  // The compiler reuses the memory of code that has returned.
  ScriptLoads scripts;
};

// Where one PHP thread keeps its stack.
struct StackLocation {
  const zend_executor_globals& globals;
  const EngineWork& work;

  std::uintptr_t top() const noexcept { return addressOf(loadRacy(globals.current_execute_data)); }
};

// The function that this frame is calling without a frame, or 0.
std::uintptr_t framelessCallee(EngineMemory& memory, std::uintptr_t frame, std::uintptr_t opline,
                               bool isLeaf) noexcept;

// The generators that a placeholder frame stands for, innermost first. `running` is the
// generator on top of them, or all zeros once that has returned.
class Delegators {
 public:
  Delegators(EngineMemory& memory, std::uintptr_t placeholder,
             const agent::NotedFrame& running) noexcept;
  std::span<const agent::NotedFrame> frames() const noexcept {
    return std::span(frames_).subspan(first_);
  }

 private:
  std::array<agent::NotedFrame, 32> frames_;
  std::size_t first_ = frames_.size();
};

inline constexpr agent::NotedFrame kGap{0, kGapFrame, 0, 0, kGapFrame};

inline agent::NotedFrame noteFrame(std::uintptr_t address,
                                   const zend_execute_data& frame) noexcept {
  agent::NotedFrame noted{address, addressOf(loadRacy(frame.func)),
                          addressOf(mayBeUnset(loadRacy(frame.opline))), 0, kFunctionFrame};
  const std::uint32_t callInfo = loadRacy(Z_TYPE_INFO(frame.This));
  if (noted.function == 0) {
    noted.kind = kDelegationFrame;
    noted.position = 0;
  } else if ((callInfo & ZEND_CALL_CODE) != 0) {
    noted.kind = kScriptFrame;
  } else if ((callInfo & ZEND_CALL_CLOSURE) != 0) {
    noted.kind = kClosureFrame;
    noted.identity = addressOf(loadRacy(frame.run_time_cache));
  }
  return noted;
}

enum class WalkEnd { kRoot, kStopped, kTorn };

// Once a frame has returned, its memory soon holds arguments, or a call that is being prepared.
inline bool looksActive(std::uint32_t callInfo, const agent::NotedFrame& noted) noexcept {
  const std::uint32_t receiver = callInfo & 0xffff;
  if (noted.kind == kDelegationFrame) {
    return receiver == IS_OBJECT_EX;
  }
  return (receiver == IS_UNDEF || receiver == IS_OBJECT_EX) && noted.function > 0xffff &&
         noted.function % alignof(zend_function) == 0;
}

// For a frame without a caller that C code did not call: whether it is a generator's or a fiber's
// that the engine itself has resumed, as it does to run their `finally` when it destroys them.
// Otherwise it is a call that is being prepared, or one that is about to be linked.
bool isResumedByEngine(EngineMemory& memory, const StackLocation& stack,
                       const agent::NotedFrame& noted, std::uint32_t callInfo) noexcept;

// Makes it a kFleetingBuiltInFrame if it is one. Such a frame sets neither its position nor its
// run-time cache, so it still shows those of the last closure that was there.
void noteFleetingBuiltIn(EngineMemory& memory, agent::NotedFrame& noted,
                         std::uintptr_t receiver) noexcept;

// Calls `take` with each frame from `address` to the root, until it returns false.
template <typename Take>
WalkEnd walkFrames(EngineMemory& memory, const StackLocation& stack, std::uintptr_t address,
                   const Take& take) noexcept {
  const std::uintptr_t gc = stack.work.gc.load(std::memory_order_relaxed);
  const std::uintptr_t compile = stack.work.compile.load(std::memory_order_relaxed);
  const std::uintptr_t hookRunner = stack.work.hookRunner.load(std::memory_order_relaxed);
  // PHP makes a function for a call in this place, and on the heap while the place is taken.
  const zend_function& trampoline = stack.globals.trampoline;
  const bool trampolineIsTaken = loadRacy(trampoline.common.function_name) != nullptr;
  // Only on the leaf: a callback's time is not the server's.
  if (address == stack.work.call.load(std::memory_order_acquire) && address != gc &&
      address != compile &&
      !take({address, kCallFrame, 0, 0, kCallFrame,
             stack.work.callTicket.load(std::memory_order_relaxed)})) {
    return WalkEnd::kStopped;
  }
  agent::NotedFrame generator{};  // the frame before this one, if it is a generator's
  bool calleeWasCalledByC = false;
  for (bool leaf = true;; leaf = false) {
    if ((address == gc && !take({address, kGcFrame, 0, 0, kGcFrame})) ||
        (address == compile && !take({address, kCompileFrame, 0, 0, kCompileFrame}))) {
      return WalkEnd::kStopped;
    }
    if (address == 0) {
      return WalkEnd::kRoot;
    }
    const zend_execute_data* frame = memory.frame(address);
    if (frame == nullptr) {
      return WalkEnd::kTorn;
    }
    agent::NotedFrame noted = noteFrame(address, *frame);
    const std::uintptr_t caller = addressOf(loadRacy(frame->prev_execute_data));
    const std::uint32_t callInfo = loadRacy(Z_TYPE_INFO(frame->This));
    const bool isGenerator = (callInfo & ZEND_CALL_GENERATOR) != 0;
    const bool calledByC = (callInfo & ZEND_CALL_TOP) != 0 && !isGenerator;
    const std::uintptr_t receiver = addressOf(loadRacy(Z_OBJ(frame->This)));
    if (caller == 0 &&
        noted.function == stack.work.coroutineBottom.load(std::memory_order_relaxed)) {
      return WalkEnd::kRoot;
    }
    if (!looksActive(callInfo, noted) ||
        (caller == 0 && !calledByC && !isResumedByEngine(memory, stack, noted, callInfo))) {
      return WalkEnd::kTorn;
    }
    if ((callInfo & ZEND_CALL_FAKE_CLOSURE) != 0 || noted.function == addressOf(&trampoline) ||
        (leaf && trampolineIsTaken)) [[unlikely]] {
      const bool hasReceiver = (callInfo & 0xffff) == IS_OBJECT_EX;
      noteFleetingBuiltIn(memory, noted, hasReceiver ? receiver : 0);
    }
    // A built-in function does not set its position.
    if (PHP_VERSION_ID >= 80400 && (leaf || calleeWasCalledByC) && noted.position != 0) {
      const std::uintptr_t function = framelessCallee(memory, address, noted.position, leaf);
      if (function != 0 && !take({address, function, 0, 0, kFramelessFrame})) {
        return WalkEnd::kStopped;
      }
    }
    if (noted.kind == kDelegationFrame
            ? !std::ranges::all_of(Delegators(memory, address, generator).frames(), take)
            : !take(noted)) {
      return WalkEnd::kStopped;
    }
    if (noted.function == hookRunner && noted.kind == kFunctionFrame &&
        !take({address, kHookFrame, 0, receiver, kHookFrame})) {
      return WalkEnd::kStopped;
    }
    generator = isGenerator ? noted : agent::NotedFrame{};
    calleeWasCalledByC = (callInfo & ZEND_CALL_TOP) != 0;
    address = caller;
  }
}

}  // namespace hotframe::php
