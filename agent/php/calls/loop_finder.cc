#include "agent/php/calls/loop_finder.h"

#include "agent/php/calls/code_loops.h"
#include "agent/php/calls/place_names.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

constexpr int kFramesSearched = 200;
// The innermost own frames, whose variables are read.
constexpr int kFramesRead = 6;
constexpr int kVariablesRead = 24;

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

std::uint32_t shortDigest(std::initializer_list<std::uint64_t> words) {
  return static_cast<std::uint32_t>(digestOfWords(words));
}

std::uint32_t keyIn(const zend_execute_data& frame, std::uintptr_t place) {
  return shortDigest({addressOf(&frame), addressOf(frame.func->op_array.opcodes), place});
}

// Calls `take` with the head, a key and the progress of each foreach that the frames are in,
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
        // Over something else, it has been started again by a loop around it.
        zval& subject = *ZEND_CALL_VAR(frame, range.var & ~ZEND_LIVE_MASK);
        take(CodePlace{frame, head}, keyIn(*frame, addressOf(head) ^ addressOf(Z_PTR(subject))),
             progressOf(subject));
      }
    }
  }
}

// Calls `take` with the offset, a key and a digest of each.
template <typename Take>
void forEachVariable(const zend_execute_data& frame, const Take& take) {
  for (int index = 0; index < std::min(frame.func->op_array.last_var, kVariablesRead); ++index) {
    const std::uint32_t offset = EX_NUM_TO_VAR(index);
    take(offset, keyIn(frame, offset),
         shortDigest({digestOfVariable(*ZEND_CALL_VAR(&frame, offset))}));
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

// Goes outwards through the loops around a call that no foreach has repeated. The outermost that
// has moved on is the one, since that has started all those inside it again.
class LoopFinder::Suspects {
 public:
  explicit Suspects(const Snapshot* before) : before_(before) {}

  void addRepeater(CodePlace place) { add(place, std::exchange(isEnteredAgain_, false)); }

  void addLoopsOf(const zend_execute_data& frame, bool isRead) {
    std::array<std::uint32_t, kVariablesRead> changed;
    std::size_t count = 0;
    if (isRead) {
      forEachVariable(frame, [&](std::uint32_t offset, std::uint32_t key, std::uint32_t value) {
        changed[count] = offset;
        count += hasChanged({key, value}) ? 1 : 0;
      });
    }
    // Each is put down to the innermost loop that assigns it.
    CodeLoop::forEachAround(frame, [&](const CodeLoop& loop) {
      const auto isAssigned = [&](std::uint32_t offset) { return loop.mayAssign(offset); };
      const std::size_t before =
          std::exchange(count, std::remove_if(changed.data(), changed.data() + count, isAssigned) -
                                   changed.data());
      const bool hasMoved =
          count < before || (!loop.isForeach() && isRead &&
                             hasChanged({keyIn(frame, addressOf(loop.head())),
                                         shortDigest({loop.stateOfHead(frame)})}));
      // These two would have shown it.
      const bool isStill = before_ != nullptr && (loop.isForeach() || (isRead && loop.counts()));
      if (hasMoved || !isStill) {
        add({&frame, loop.head()}, hasMoved);
        isEnteredAgain_ = false;
      }
    });
    // Other code can assign a reference, and the variables of a script.
    if (frame.func->common.function_name != nullptr &&
        std::ranges::any_of(std::span(changed).first(count), [&](std::uint32_t offset) {
          return !Z_ISREF_P(ZEND_CALL_VAR(&frame, offset));
        })) {
      *this = Suspects(before_);
      isEnteredAgain_ = true;
    }
  }

  std::optional<CodePlace> verdict() const { return moved_ || silent_ != 1 ? moved_ : lastSilent_; }

 private:
  bool hasChanged(Reading now) const {
    return before_ != nullptr && before_->differsFrom(now).value_or(false);
  }

  void add(CodePlace place, bool hasMoved) {
    // A library's method may hand its callback on to another.
    silent_ += hasMoved || (lastSilent_ && lastSilent_->position == place.position) ? 0 : 1;
    (hasMoved ? moved_ : lastSilent_) = place;
  }

  const Snapshot* before_;
  std::optional<CodePlace> moved_;
  std::optional<CodePlace> lastSilent_;
  int silent_ = 0;
  bool isEnteredAgain_ = false;  // a frame inside, with other arguments
};

std::optional<bool> LoopFinder::Snapshot::differsFrom(Reading now) const noexcept {
  const auto taken = std::span(readings).first(count);
  const auto same = std::ranges::find(taken, now.key, &Reading::key);
  return same != taken.end() ? std::optional(same->value != now.value) : std::nullopt;
}

void LoopFinder::remember(std::uint64_t call, const zend_execute_data& caller,
                          OwnCode& own) noexcept {
  constexpr int kFramesBetween = 12;
  auto* snapshot = std::ranges::find(snapshots_, call, &Snapshot::call);
  snapshot = snapshot != snapshots_.end() ? snapshot : &snapshots_[taken_++ % snapshots_.size()];
  snapshot->call = call;
  snapshot->count = 0;
  const auto note = [&](const auto& /*place*/, std::uint32_t key, std::uint32_t value) {
    if (snapshot->count < snapshot->readings.size()) {
      snapshot->readings[snapshot->count++] = {key, value};
    }
  };
  forEachForeach(&caller, note);
  int left = kFramesRead;
  for (const zend_execute_data* frame = &caller; frame != nullptr && left > 0;
       frame = own.from(frame->prev_execute_data, kFramesBetween), --left) {
    // That it is here tells that the frame has been read.
    note(frame, keyIn(*frame, 0), 0);
    CodeLoop::forEachAround(*frame, [&](const CodeLoop& loop) {
      if (!loop.isForeach()) {
        note(loop, keyIn(*frame, addressOf(loop.head())), shortDigest({loop.stateOfHead(*frame)}));
      }
    });
    forEachVariable(*frame, note);
  }
}

std::optional<CodePlace> LoopFinder::find(std::uint64_t call, const zend_execute_data& caller,
                                          OwnCode& own) noexcept {
  const auto* before = std::ranges::find(snapshots_, call, &Snapshot::call);
  before = before != snapshots_.end() ? before : nullptr;
  if (before != nullptr) {
    std::optional<CodePlace> moved;
    forEachForeach(&caller, [&](CodePlace place, std::uint32_t key, std::uint32_t position) {
      moved = before->differsFrom({key, position}).value_or(false) ? place : moved;
    });
    if (moved) {
      return own.has(*moved->frame) ? *moved : blameFor(*moved->frame, caller, own);
    }
  }
  Suspects suspects(before);
  const zend_execute_data* frame = &caller;
  for (int left = kFramesSearched; frame != nullptr && left > 0;
       frame = frame->prev_execute_data, --left) {
    if (own.has(*frame)) {
      suspects.addLoopsOf(*frame, before != nullptr && before->differsFrom({keyIn(*frame, 0), 0}));
    } else if (repeatsItsCallback(*frame)) {
      suspects.addRepeater(blameFor(*frame, caller, own));
    }
  }
  return suspects.verdict();
}

}  // namespace hotframe::php
