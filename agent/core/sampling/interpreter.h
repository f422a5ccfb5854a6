// All that the core asks of a language runtime, for one of its threads.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/core/sampling/sample.h"

namespace hotframe::agent {

// A frame as plain numbers, which only the interpreter understands. They may be torn, and what
// they point to may be gone by the time they are read.
struct NotedFrame {
  std::uintptr_t address;
  std::uintptr_t function;
  std::uintptr_t position;
  std::uintptr_t identity;
  std::uint32_t kind;
  std::uint32_t detail = 0;

  bool operator==(const NotedFrame&) const = default;
};

// The top of a stack at a tick, leaf first.
struct NotedStack {
  std::span<const NotedFrame> frames;
  bool reachesRoot = false;
  std::uint32_t era = 0;  // by which the interpreter tells that it has reused memory since
};

class FunctionSink {
 public:
  // kNone if the function could not be recorded, which loses the sample.
  virtual FunctionId idOf(const FunctionText& function) noexcept = 0;
  // For the marker of a call, by the ticket of its CallSite. kNone if that is no longer known.
  virtual FunctionId idOfCall(std::uint32_t /*ticket*/) noexcept { return FunctionId::kNone; }

 protected:
  ~FunctionSink() = default;
};

// Turns notes into whole stacks. It remembers the ids that it was given, so it serves one sink.
class StackReader {
 public:
  // The thread may have moved on since the last read.
  virtual void refresh() noexcept = 0;
  // Joins the note with the live stack. An empty note that lacks its root gives the live stack.
  virtual void read(NotedStack note, FunctionSink& sink, Stack& stack) noexcept = 0;
  // The sink's ids are void.
  virtual void forgetFunctions() noexcept = 0;

 protected:
  ~StackReader() = default;
};

struct ClassCount {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  // without what their properties point to
};

struct ObjectCensus {
  std::vector<ClassCount> classes{};  // the most numerous first
  bool isEstimate = false;            // there were too many to count them all
};

class NoteBook;

class Interpreter {
 public:
  virtual ~Interpreter() = default;

  // On the ticker, perhaps while the thread runs. The note lasts until the next one, and is as deep
  // as `storage` unless the interpreter keeps a deeper one itself.
  virtual NotedStack note(std::span<NotedFrame> storage) noexcept = 0;
  // The same in a signal handler on the thread itself, with its ucontext_t, and the notes locked.
  virtual NotedStack noteInSignal(std::span<NotedFrame> storage, const void* context) noexcept = 0;
  // If not, its notes are read by the collector, and wherever the thread calls the sampler anyway.
  virtual bool mayBeInterrupted() const noexcept = 0;
  // On the ticker: has the thread call Sampler::onInterrupt soon.
  virtual void interrupt() noexcept = 0;
  // The same in a signal handler on the thread itself, with its program counter.
  virtual void interruptAt(std::uintptr_t /*address*/) noexcept { interrupt(); }
  // On the ticker. Whether a thread that waits there answers an interrupt before it goes elsewhere.
  virtual bool answersOnWaking(NotedStack note) noexcept = 0;

  // For the sampled thread itself.
  virtual StackReader& ownReader() noexcept = 0;
  // For the collector, when the thread does not answer.
  virtual StackReader& foreignReader() noexcept = 0;

  // On the thread: a request, a job or the time between jobs has begun.
  virtual void onSpan() noexcept {}
  // With the notes locked. The bytes in use, or 0 if it has no heap just now.
  virtual std::uint64_t heapBytes() noexcept { return 0; }
  // For the collector. It locks the notes itself, a moment at a time. None without a program.
  virtual std::optional<ObjectCensus> countObjects(NoteBook& /*notes*/) { return std::nullopt; }
};

}  // namespace hotframe::agent
