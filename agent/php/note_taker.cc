#include "agent/php/note_taker.h"

#include "agent/php/vm_position.h"

namespace hotframe::php {
namespace {

constexpr int kAttempts = 6;

}  // namespace

// The thread makes a call every few dozen nanoseconds, which is what one cache miss takes. Reading
// the pointer to the top holds up its next call or return for about that long, so the frames that
// are asked for right then, all together, are nearly always those of the same instant.
std::uintptr_t NoteTaker::catchTop(bool threadStandsStill) noexcept {
  memory_.refresh();
  const std::uintptr_t top = stack_.top();
  if (threadStandsStill) {
    return top;
  }
  const std::uintptr_t page = addressOf(loadRacy(stack_.globals.vm_stack));
  const std::uintptr_t used = addressOf(loadRacy(stack_.globals.vm_stack_top));
  const std::uintptr_t pageEnd = addressOf(loadRacy(stack_.globals.vm_stack_end));
  // A generator's frame is on the heap, and those that resumed it are not.
  prefetch(top, sizeof(zend_execute_data));
  memory_.snapshotFrames(page,
                         top >= page && top < pageEnd ? top + sizeof(zend_execute_data) : used);
  return top;
}

// Only a note that cannot be a stack is taken again. The first look slows the thread's calls for a
// while, so a second finds it in them too often.
agent::NotedStack NoteTaker::noteTop(std::span<agent::NotedFrame> storage,
                                     const void* context) noexcept {
  if (context != nullptr && leafIsUnlinked()) {
    return {};
  }
  for (int attempt = 1;; ++attempt) {
    std::size_t depth = 0;
    const auto take = [&](const agent::NotedFrame& frame) {
      storage[depth++] = frame;
      return depth < storage.size();
    };
    const WalkEnd end = walkFrames(memory_, stack_, catchTop(context != nullptr), take);
    if (end != WalkEnd::kTorn || attempt == kAttempts || context != nullptr) {
      placeLeaf(storage.first(depth), context);
      return {storage.first(depth), end == WalkEnd::kRoot};
    }
  }
}

agent::NotedStack NoteTaker::noteWholeStack(const void* context) noexcept {
  if (context != nullptr && leafIsUnlinked()) {
    return {{&kGap, 1}, true};
  }
  std::span<agent::NotedFrame> frames;
  int attempt = 0;
  do {
    frames = wholeStack_.walk(memory_, stack_, catchTop(context != nullptr));
  } while (context == nullptr && ++attempt < kAttempts && !frames.empty() && frames.back() == kGap);
  placeLeaf(frames, context);
  closures_.place(memory_, frames);
  return {frames, true};
}

// PHP makes a generator the top frame, then links it to its new caller, and then marks it.
bool NoteTaker::leafIsUnlinked() noexcept {
  const zend_execute_data* frame = memory_.frame(catchTop(true));
  if (frame == nullptr || (ZEND_CALL_INFO(frame) & ZEND_CALL_GENERATOR) == 0) {
    return false;
  }
  const auto flags =
      memory_.read<std::uint8_t>(addressOf(frame->return_value) + offsetof(zend_generator, flags));
  return (flags.value_or(0) & ZEND_GENERATOR_CURRENTLY_RUNNING) == 0;
}

void NoteTaker::placeLeaf(std::span<agent::NotedFrame> frames, const void* context) noexcept {
  if (context == nullptr || frames.empty() || frames.front().kind > kScriptFrame) {
    return;
  }
  agent::NotedFrame& leaf = frames.front();
  const std::uintptr_t position = positionAtSignal(context);
  zend_op_array copy;
  const zend_op_array* code =
      position != leaf.position ? memory_.peek(leaf.function, copy) : nullptr;
  if (code != nullptr && ZEND_USER_CODE(code->type) && opcodesOf(*code).holds(position)) {
    leaf.position = position;
  }
}

bool NoteTaker::endsInBuiltIn(agent::NotedStack note) noexcept {
  const auto leaf = std::ranges::find_if(note.frames, [](auto& f) { return f.kind != kCallFrame; });
  return leaf != note.frames.end() &&
         (leaf->kind == kFleetingBuiltInFrame ||
          (leaf->kind == kFunctionFrame &&
           memory_.read<std::uint8_t>(leaf->function) == ZEND_INTERNAL_FUNCTION));
}

}  // namespace hotframe::php
