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
        take(CodePlace{frame, head},
             static_cast<std::uint32_t>(addressOf(frame) * 31 + addressOf(head)),
             progressOf(*ZEND_CALL_VAR(frame, range.var & ~ZEND_LIVE_MASK)));
      }
    }
  }
}

// The innermost loop around the frame's position, found by a jump back over it. Null if none.
const zend_op* loopAround(const zend_execute_data& frame, bool alsoForeach) {
  constexpr std::ptrdiff_t kLongestLoop = 4096;
  const zend_op* position = positionOf(frame);
  if (position == nullptr) {
    return nullptr;
  }
  const zend_op_array& code = frame.func->op_array;
  for (const zend_op& op :
       std::span(position, std::min(code.opcodes + code.last - position, kLongestLoop))) {
    const bool isConditional = op.opcode == ZEND_JMPZ || op.opcode == ZEND_JMPNZ;
    if (!isConditional && op.opcode != ZEND_JMP) {
      continue;
    }
    const zend_op* target = OP_JMP_ADDR(&op, isConditional ? op.op2 : op.op1);
    const bool isForeach = target->opcode == ZEND_FE_FETCH_R || target->opcode == ZEND_FE_FETCH_RW;
    if (target <= position && (alsoForeach || !isForeach)) {
      return isForeach ? target : &op;
    }
  }
  return nullptr;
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

void LoopFinder::remember(std::uint64_t call, const zend_execute_data& caller) noexcept {
  auto* snapshot = std::ranges::find(snapshots_, call, &Snapshot::call);
  snapshot = snapshot != snapshots_.end() ? snapshot : &snapshots_[taken_++ % snapshots_.size()];
  snapshot->call = call;
  snapshot->count = 0;
  forEachForeach(&caller, [&](CodePlace /*place*/, std::uint32_t loop, std::uint32_t position) {
    if (snapshot->count < snapshot->iterations.size()) {
      snapshot->iterations[snapshot->count++] = {loop, position};
    }
  });
}

std::optional<CodePlace> LoopFinder::find(std::uint64_t call, const zend_execute_data& caller,
                                          OwnCode& own) noexcept {
  const auto* before = std::ranges::find(snapshots_, call, &Snapshot::call);
  const bool isRemembered = before != snapshots_.end();
  // The outermost that has moved on, since that has started all those inside it again.
  std::optional<CodePlace> moved;
  if (isRemembered && before->count > 0) {
    const auto earlier = std::span(before->iterations).first(before->count);
    forEachForeach(&caller, [&](CodePlace place, std::uint32_t loop, std::uint32_t position) {
      const auto same = std::ranges::find(earlier, loop, &Iteration::loop);
      moved = same != earlier.end() && same->position != position ? place : moved;
    });
  }
  if (moved) {
    return own.has(*moved->frame) ? *moved : blameFor(*moved->frame, caller, own);
  }
  const zend_execute_data* frame = &caller;
  for (int left = kFramesSearched; frame != nullptr && left > 0;
       frame = frame->prev_execute_data, --left) {
    if (!own.has(*frame)) {
      if (repeatsItsCallback(*frame)) {
        return blameFor(*frame, caller, own);
      }
    } else if (const zend_op* loop = loopAround(*frame, !isRemembered)) {
      return CodePlace{frame, loop};
    }
  }
  return std::nullopt;
}

}  // namespace hotframe::php
