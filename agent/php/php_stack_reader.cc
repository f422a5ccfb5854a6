#include "agent/php/php_stack_reader.h"

#include <algorithm>

namespace hotframe::php {
namespace {

using agent::FunctionId;
using agent::NotedFrame;

// Addresses are aligned, which leaves their low bits for telling the kinds of key apart.
std::uintptr_t keyOf(const NotedFrame& frame) {
  switch (frame.kind) {
    case kClosureFrame:
      return frame.identity | 1;
    case kPlacedClosureFrame:
    case kPlacedScriptFrame:
    case kFleetingBuiltInFrame:
      return 0;  // never cached
    case kScriptFrame:
      return frame.function | 2;
    default:
      return frame.function & ~std::uintptr_t{3};
  }
}

NotedFrame frameOf(const zend_op_array& script) {
  return {0, addressOf(&script), 0, 0, kScriptFrame};
}

std::uint64_t bitOfScript(std::uintptr_t address) {
  return std::uint64_t{1} << (address * std::uint64_t{0x9e3779b97f4a7c15} >> 58);
}

auto findIn(std::span<const NotedFrame> live, const NotedFrame& noted) {
  return std::ranges::find_if(live, [&](const NotedFrame& frame) {
    return frame.address == noted.address && frame.function == noted.function;
  });
}

// Its code, or the name of its file, may be freed when it returns.
bool isShortLived(const NotedFrame& frame, EngineMemory& memory) {
  const bool isPlaced = frame.kind == kPlacedClosureFrame || frame.kind == kPlacedScriptFrame;
  return isPlaced ? !memory.lastsUntilOpcacheRestarts(frame.identity)
                  : frame.kind == kClosureFrame || frame.kind == kScriptFrame;
}

}  // namespace

void PhpStackReader::refresh() noexcept {
  memory_.refresh();
  live_.reset();
  if (const std::uintptr_t restarts = opcache_.restarts(); restarts != opcacheRestarts_) {
    opcacheRestarts_ = restarts;
    cache_.expire(Lifetime::kOpcache);
  }
}

void PhpStackReader::scriptLoaded(const zend_op_array& script) noexcept {
  if ((knownScripts_ & bitOfScript(addressOf(&script))) != 0) {
    cache_.remove(keyOf(frameOf(script)));
  }
  // Code from opcache has no reference count, and its opcodes stay where they are.
  if (script.refcount != nullptr) {
    cache_.expire(Lifetime::kUntilCompile);
  }
}

void PhpStackReader::nameNow(const zend_op_array& script, agent::FunctionSink& sink) noexcept {
  refresh();
  sink_ = &sink;
  identify(frameOf(script));
}

PhpStackReader::Frames PhpStackReader::liveFrames() noexcept {
  if (!live_) {
    live_ = chain_.walk(memory_, location_, location_.top());
  }
  return *live_;
}

void PhpStackReader::read(agent::NotedStack note, agent::FunctionSink& sink,
                          agent::Stack& stack) noexcept {
  sink_ = &sink;
  stack_ = &stack;
  stack.depth = 0;
  stack.opcode = {};

  if (note.reachesRoot) {
    append(note.frames, returnedFramesOf(note));
  } else if (note.frames.empty()) {
    append(liveFrames());
  } else {
    // If the deepest noted frame has returned, nothing tells which live frames were there then.
    const Frames live = liveFrames();
    const auto joint = findIn(live, note.frames.back());
    append(note.frames, returnedFramesOf(note));
    if (joint != live.end()) {
      append({joint + 1, live.end()});
    } else {
      appendMarker(Marker::kTruncated);
    }
  }
  if (stack.depth == 0) {
    appendMarker(Marker::kEngine);
  }
}

// Since the last tick the application has had the caches to itself, so nearly every read misses.
void PhpStackReader::prefetchFor(Frames frames) noexcept {
  for (const NotedFrame& frame : frames) {
    cache_.prefetch(keyOf(frame));
    prefetch(frame.position + offsetof(zend_op, lineno), 1);
  }
  const auto isNew = [this](const NotedFrame& frame) {
    return cache_.find(keyOf(frame)) == nullptr;
  };
  // Those nearer to the root are known sooner.
  const Frames unknown(frames.begin(), std::find_if(frames.rbegin(), frames.rend(), isNew).base());
  for (const NotedFrame& frame : unknown) {
    prefetch(frame.function, sizeof(zend_op_array));
  }
  for (const NotedFrame& frame : unknown) {
    namer_.prefetchNames(frame);
  }
}

// Notes are read before the compiler runs, unless the ticker has lost its core with their lock.
std::ptrdiff_t PhpStackReader::returnedFramesOf(agent::NotedStack note) noexcept {
  const ScriptLoads& scripts = location_.work.scripts;
  if (note.era == scripts.era()) {
    return 0;
  }
  // The next script that a caller includes takes the addresses of the last one and of its frame.
  const auto hasReturned = [&](const NotedFrame& frame) {
    return isShortLived(frame, memory_) &&
           (findIn(liveFrames(), frame) == liveFrames().end() ||
            (frame.kind == kScriptFrame && scripts.mayHaveLoaded(frame.function, note.era)));
  };
  // What such a frame had called is gone too.
  return note.frames.rend() - std::find_if(note.frames.rbegin(), note.frames.rend(), hasReturned);
}

void PhpStackReader::append(Frames frames, std::ptrdiff_t gone) noexcept {
  prefetchFor(frames);
  for (const NotedFrame& frame : frames) {
    switch (frame.kind) {
      case kGcFrame:
        appendMarker(Marker::kGc);
        break;
      case kCompileFrame:
        appendMarker(Marker::kCompile);
        break;
      case kCallFrame:
        if (const FunctionId call = sink_->idOfCall(frame.detail); call != FunctionId::kNone) {
          push(call, 0);
        }
        break;
      case kHookFrame:
        appendHook(frame);
        break;
      case kGapFrame:
        appendMarker(Marker::kTruncated);
        break;
      case kFramelessFrame:
        // It was found by the caller's opline, which may be left over from another function.
        if (&frame != &frames.back()) {
          const NotedFrame& caller = *(&frame + 1);
          if (const auto* entry = identify(caller);
              entry != nullptr && entry->code().holds(caller.position)) {
            appendFunction(frame);
          }
        }
        break;
      default:
        if (&frame - frames.data() < gone && isShortLived(frame, memory_)) {
          appendMarker(Marker::kUnresolved);
        } else {
          appendFunction(frame);
        }
    }
  }
}

void PhpStackReader::appendFunction(const NotedFrame& frame) noexcept {
  const FunctionCache::Entry* function = identify(frame);
  // Only a leaf shows a function of __call that PHP has yet to replace. Under other frames, that or
  // a script has taken the memory of one that was made for a single call.
  if (function == nullptr || (function->hidden && function->lifetime == Lifetime::kNow &&
                              frame.kind == kFunctionFrame && stack_->depth > 0)) {
    appendMarker(Marker::kUnresolved);
    return;
  }
  if (function->hidden) {
    return;
  }
  // The engine saves its position only before calls and before what may fail, and the JIT not even
  // on entry, so the opline may belong to whatever used this frame's memory before.
  std::uint32_t line = 0;
  zend_op copy;
  std::uintptr_t position = frame.position;
  if (stack_->depth == 0) {
    const auto better =
        std::ranges::find_if(preferred_, [&](auto at) { return function->code().holds(at); });
    position = better != preferred_.end() ? *better : position;
  }
  const zend_op* op = function->code().holds(position) ? memory_.peek(position, copy) : nullptr;
  if (op != nullptr && (function->isTemplate || op->lineno <= function->lastLine)) {
    line = function->isTemplate
               ? templates_[static_cast<Templates::Number>(function->lastLine)].lineOf(op->lineno)
               : op->lineno;
    if (stack_->depth == 0 && op->opcode <= ZEND_VM_LAST_OPCODE) {
      stack_->opcode = view(zend_get_opcode_name(op->opcode));
    }
  }
  push(function->id, line);
}

void PhpStackReader::appendHook(const NotedFrame& frame) noexcept {
  const std::uintptr_t table = location_.work.hookTable.load(std::memory_order_relaxed);
  if (const std::string_view name = hookNamer_.name(memory_, table, frame.identity);
      !name.empty()) {
    push(sink_->idOf({.name = name}), 0);
  }
}

inline const FunctionCache::Entry* PhpStackReader::identify(const NotedFrame& frame) noexcept {
  const FunctionCache::Entry* known = cache_.find(keyOf(frame));
  if (known != nullptr && (frame.kind != kClosureFrame || known->code().covers(frame.position))) {
    return known;
  }
  return learn(frame);
}

const FunctionCache::Entry* PhpStackReader::learn(const NotedFrame& frame) noexcept {
  const std::optional<NamedFunction> named = namer_.name(frame);
  if (!named) {
    return nullptr;
  }
  const bool hidden = named->text.name.empty();
  const auto fromTemplate = static_cast<std::uint32_t>(named->fromTemplate);
  learnt_ = {.key = keyOf(frame),
             .opcodes = named->opcodes.start,
             .opcodeCount = named->opcodes.count,
             .lastLine = fromTemplate != 0 ? fromTemplate : named->lastLine,
             .id = hidden ? FunctionId::kNone : sink_->idOf(named->text),
             .lifetime = named->lifetime,
             .hidden = hidden,
             .isTemplate = fromTemplate != 0};
  if (hidden || learnt_.id != FunctionId::kNone) {
    cache_.add(learnt_);
    knownScripts_ |= frame.kind == kScriptFrame ? bitOfScript(frame.function) : 0;
  }
  return &learnt_;
}

void PhpStackReader::appendMarker(Marker marker) noexcept { push(idOf(marker), 0); }

inline void PhpStackReader::push(FunctionId function, std::uint32_t line) noexcept {
  if (stack_->depth < stack_->storage.size()) {
    stack_->storage[stack_->depth++] = {function, line};
  } else {
    stack_->storage.back() = {idOf(Marker::kTruncated), 0};
  }
}

FunctionId PhpStackReader::idOf(Marker marker) noexcept {
  constexpr std::array kMarkerNames{"[gc]", "[compile]", "[truncated]", "[unresolved]", "[engine]"};
  const auto index = static_cast<std::uintptr_t>(marker);
  const std::uintptr_t key = index << 2 | 3;
  if (const FunctionCache::Entry* known = cache_.find(key)) {
    return known->id;
  }
  const FunctionId id = sink_->idOf({.name = kMarkerNames[index]});
  if (id != FunctionId::kNone) {
    cache_.add({.key = key, .id = id, .lifetime = Lifetime::kProcess});
  }
  return id;
}

}  // namespace hotframe::php
