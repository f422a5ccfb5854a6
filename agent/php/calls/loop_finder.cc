#include "agent/php/calls/loop_finder.h"

#include <algorithm>
#include <span>

#include "agent/php/user_code.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

constexpr int kFramesSearched = 200;

// Null for a built-in function, and where the position is not one of the function's own.
const zend_op* positionOf(const zend_execute_data& frame) {
  return runsUserCode(frame) && opcodesOf(frame.func->op_array).holds(addressOf(frame.opline))
             ? frame.opline
             : nullptr;
}

std::uint32_t progressOf(zval& foreach) {
  if (Z_TYPE(foreach) == IS_ARRAY) {
    return Z_FE_POS(foreach);
  }
  if (Z_TYPE(foreach) == IS_OBJECT) {
    if (const zend_object_iterator* iterator = zend_iterator_unwrap(&foreach)) {
      return static_cast<std::uint32_t>(iterator->index);
    }
  }
  return Z_FE_ITER(foreach) < EG(ht_iterators_used) ? EG(ht_iterators)[Z_FE_ITER(foreach)].pos : 0;
}

std::uint32_t digestOfLoop(const zend_execute_data* frame, const zend_op* place) {
  return static_cast<std::uint32_t>(addressOf(frame) * 31 + addressOf(place));
}

// Calls `take` with the head, a digest and the progress of each foreach that the frames are in,
// from the innermost.
template <typename Take>
void forEachForeach(const zend_execute_data* frame, const Take& take) {
  for (int left = kFramesSearched; frame != nullptr && left > 0;
       frame = frame->prev_execute_data, --left) {
    const zend_op* position = positionOf(*frame);
    if (position == nullptr) {
      continue;
    }
    const zend_op_array& code = frame->func->op_array;
    const auto at = static_cast<std::uint32_t>(position - code.opcodes);
    for (auto index = code.last_live_range; index-- > 0;) {
      const zend_live_range& range = code.live_range[index];
      if ((range.var & ZEND_LIVE_MASK) == ZEND_LIVE_LOOP && range.start <= at && at < range.end) {
        const zend_op* head = code.opcodes + range.start;
        take(CodePlace{frame, head}, digestOfLoop(frame, head),
             progressOf(*ZEND_CALL_VAR(frame, range.var & ~ZEND_LIVE_MASK)));
      }
    }
  }
}

// Calls `take` with each jump back over the frame's position and its target, from the innermost
// loop, until it returns false.
template <typename Take>
void forEachJumpBack(const zend_execute_data& frame, const Take& take) {
  constexpr std::ptrdiff_t kLongestLoop = 4096;
  const zend_op* position = positionOf(frame);
  if (position == nullptr) {
    return;
  }
  const zend_op_array& code = frame.func->op_array;
  const zend_op* reached = position;
  for (const zend_op& op :
       std::span(position, std::min(code.opcodes + code.last - position, kLongestLoop))) {
    // A loop that always returns does not repeat the call.
    if (op.opcode == ZEND_RETURN && &op >= reached) {
      return;
    }
    const bool isConditional = op.opcode == ZEND_JMPZ || op.opcode == ZEND_JMPNZ;
    if (!isConditional && op.opcode != ZEND_JMP) {
      continue;
    }
    const zend_op* target = OP_JMP_ADDR(&op, isConditional ? op.op2 : op.op1);
    reached = std::max(reached, target);
    if (target <= position && !take(op, *target)) {
      return;
    }
  }
}

bool startsForeach(const zend_op& op) {
  return op.opcode == ZEND_FE_FETCH_R || op.opcode == ZEND_FE_FETCH_RW;
}

// A new row or object is made while the last is still there, so its address tells it from that.
std::uint64_t digestOfVariable(const zval& variable) {
  const zval& value = Z_ISREF(variable) ? *Z_REFVAL(variable) : variable;
  const std::uint64_t bits = Z_TYPE(value) >= IS_LONG ? Z_LVAL(value) : 0;
  return bits * 31 + (Z_TYPE(value) == IS_ARRAY ? Z_ARR(value)->nNumOfElements : Z_TYPE(value));
}

// A digest of the variables in the step and the condition that come before a loop's jump back. None
// if they have no variables, as in `while (true)`.
std::optional<std::uint32_t> progressAt(const zend_execute_data& frame, const zend_op& jump,
                                        const zend_op& target) {
  constexpr std::ptrdiff_t kLongestHead = 12;
  std::optional<std::uint64_t> digest;
  for (const zend_op& op : std::span(&jump - std::min(&jump - &target, kLongestHead), &jump + 1)) {
    for (const auto& [type, operand] : {std::pair(op.op1_type, op.op1), {op.op2_type, op.op2}}) {
      if (type == IS_CV && op.lineno == jump.lineno) {
        digest = (digest.value_or(0) + digestOfVariable(*ZEND_CALL_VAR(&frame, operand.var))) *
                 std::uint64_t{0x9e3779b97f4a7c15};
      }
    }
  }
  return digest ? std::optional(static_cast<std::uint32_t>(*digest >> 32)) : std::nullopt;
}

// The same as forEachForeach, for the other loops of the innermost own frames.
template <typename Take>
void forEachOtherLoop(const zend_execute_data* frame, OwnCode& own, const Take& take) {
  constexpr int kOwnFrames = 6;
  constexpr int kFramesBetween = 12;
  for (int left = kOwnFrames; frame != nullptr && left > 0;
       frame = own.from(frame->prev_execute_data, kFramesBetween), --left) {
    forEachJumpBack(*frame, [&](const zend_op& jump, const zend_op& target) {
      if (const auto progress =
              startsForeach(target) ? std::nullopt : progressAt(*frame, jump, target)) {
        take(CodePlace{frame, &jump}, digestOfLoop(frame, &jump), *progress);
      }
      return true;
    });
  }
}

// Of PHP's, and of libraries that do so without a foreach.
bool repeatsItsCallback(const zend_execute_data& frame) {
  return frame.func != nullptr &&
         route::isListed(view(frame.func->common.function_name),
                         "array_all array_any array_filter array_find array_find_key array_map "
                         "array_reduce array_walk array_walk_recursive chunk chunkbyid "
                         "iterator_apply iterator_to_array orderedchunkbyid preg_replace_callback "
                         "preg_replace_callback_array uasort uksort usort");
}

// A library's loop belongs to the code that asked for it, as with $rows->each(...). If that is far
// away, as with a hook, the library's callback has to do.
CodePlace blameFor(const zend_execute_data& library, const zend_execute_data& caller,
                   OwnCode& own) {
  constexpr int kNearby = 7;
  const zend_execute_data* blamed = own.from(&library, kNearby);
  if (blamed == nullptr) {
    blamed = &caller;
    for (const auto* frame = &caller; frame != &library; frame = frame->prev_execute_data) {
      blamed = own.has(*frame) ? frame : blamed;
    }
  }
  return {blamed, blamed->opline};
}

}  // namespace

void LoopFinder::remember(std::uint64_t call, const zend_execute_data& caller,
                          OwnCode& own) noexcept {
  auto* snapshot = std::ranges::find(snapshots_, call, &Snapshot::call);
  snapshot = snapshot != snapshots_.end() ? snapshot : &snapshots_[taken_++ % snapshots_.size()];
  snapshot->call = call;
  snapshot->count = 0;
  const auto note = [&](CodePlace /*place*/, std::uint32_t loop, std::uint32_t position) {
    if (snapshot->count < snapshot->iterations.size()) {
      snapshot->iterations[snapshot->count++] = {loop, position};
    }
  };
  forEachForeach(&caller, note);
  forEachOtherLoop(&caller, own, note);
}

std::optional<CodePlace> LoopFinder::find(std::uint64_t call, const zend_execute_data& caller,
                                          OwnCode& own) noexcept {
  const auto* before = std::ranges::find(snapshots_, call, &Snapshot::call);
  const bool isRemembered = before != snapshots_.end();
  const auto earlier = isRemembered ? std::span(before->iterations).first(before->count)
                                    : std::span<const Iteration>();
  // The outermost that has moved on, since that has started all those inside it again.
  std::optional<CodePlace> moved;
  const auto compare = [&](CodePlace place, std::uint32_t loop, std::uint32_t position) {
    const auto same = std::ranges::find(earlier, loop, &Iteration::loop);
    moved = same != earlier.end() && same->position != position ? place : moved;
  };
  if (!earlier.empty()) {
    forEachForeach(&caller, compare);
    if (!moved) {
      forEachOtherLoop(&caller, own, compare);
    }
  }
  if (moved) {
    return own.has(*moved->frame) ? *moved : blameFor(*moved->frame, caller, own);
  }
  // A loop whose variables have stood still may be moving in an object, so it comes last.
  std::optional<CodePlace> still;
  const zend_execute_data* frame = &caller;
  for (int left = kFramesSearched; frame != nullptr && left > 0 && !moved;
       frame = frame->prev_execute_data, --left) {
    if (!own.has(*frame)) {
      if (repeatsItsCallback(*frame)) {
        return blameFor(*frame, caller, own);
      }
      continue;
    }
    forEachJumpBack(*frame, [&](const zend_op& jump, const zend_op& target) {
      if (startsForeach(target)) {
        moved = isRemembered ? moved : CodePlace{frame, &target};
      } else if (std::ranges::count(earlier, digestOfLoop(frame, &jump), &Iteration::loop) == 0) {
        moved = {frame, &jump};
      } else if (!still) {
        still = {frame, &jump};
      }
      return !moved;
    });
  }
  return moved ? moved : still;
}

}  // namespace hotframe::php
