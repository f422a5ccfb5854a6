#include "agent/php/note_taker.h"

#include "agent/php/vm_position.h"

namespace hotframe::php {
namespace {

constexpr int kAttempts = 6;
// PHP looks at the interrupt flag at nearly anything but a return, so few frames return before it.
constexpr std::size_t kSoonGone = 3;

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
      place(storage.first(depth), std::min(depth, kSoonGone), context);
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
  place(frames, frames.size(), context);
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

// Of what is on top, the closures and files may be gone by the time that the note is read.
void NoteTaker::place(std::span<agent::NotedFrame> frames, std::size_t onTop,
                      const void* context) noexcept {
  if (frames.empty()) {
    return;
  }
  placeLeaf(frames.front(), context != nullptr ? positionAtSignal(context) : 0);
  closures_.place(memory_, frames.first(onTop));
  for (agent::NotedFrame& frame : frames) {
    frame.detail = frame.kind == kClosureFrame ? 1 : frame.detail;
  }
}

void NoteTaker::placeLeaf(agent::NotedFrame& leaf, std::uintptr_t position) noexcept {
  const bool isClosure = leaf.kind == kClosureFrame;
  const bool mayHaveMoved = leaf.kind <= kScriptFrame && position != 0 && position != leaf.position;
  zend_op_array copy;
  const zend_op_array* code =
      isClosure || mayHaveMoved ? memory_.peek(leaf.function, copy) : nullptr;
  if (code == nullptr || !ZEND_USER_CODE(code->type)) {
    return;
  }
  if (const OpcodeRange opcodes = opcodesOf(*code); opcodes.holds(position)) {
    leaf.position = position;
  } else if (isClosure && !opcodes.holds(leaf.position) && isNotedClosure(memory_, leaf, *code)) {
    leaf.position = opcodes.somewhere();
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
