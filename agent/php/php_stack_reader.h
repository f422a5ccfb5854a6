// Makes the stack as it was at a tick: the noted frames, and beneath them the live frames that have
// not changed since.
#pragma once

#include <optional>

#include "agent/core/sampling/interpreter.h"
#include "agent/php/frameworks/wordpress_hooks.h"
#include "agent/php/function_cache.h"
#include "agent/php/live_chain.h"

namespace hotframe::php {

class PhpStackReader final : public agent::StackReader {
 public:
  // A reader that keeps names from one request to the next needs `opcache`.
  PhpStackReader(const StackLocation& stack, const EngineMemory& memory, const SourceNames& sources,
                 const OpcacheMemory& opcache = {})
      : location_(stack),
        opcache_(opcache),
        memory_(memory),
        templates_(sources.templates()),
        namer_(memory_, sources) {}

  void refresh() noexcept override;
  EngineMemory& memory() noexcept { return memory_; }
  void read(agent::NotedStack note, agent::FunctionSink& sink,
            agent::Stack& stack) noexcept override;
  void forgetFunctions() noexcept override { cache_.expire(Lifetime::kProcess); }

  // The request's functions are gone, and their addresses will mean others.
  void forgetRequest() noexcept {
    cache_.expire(Lifetime::kRequest);
    knownScripts_ = 0;
  }
  // This script may have the address of an earlier one.
  void scriptLoaded(const zend_op_array& script) noexcept;
  // For the leaf of the next stacks, the first of these that lies in its code.
  void preferPositions(std::span<const std::uintptr_t> guesses) noexcept { preferred_ = guesses; }
  // For evaluated code, whose name is freed the moment it returns.
  void nameNow(const zend_op_array& script, agent::FunctionSink& sink) noexcept;

 private:
  using Frames = std::span<const agent::NotedFrame>;
  enum class Marker : std::uintptr_t { kGc, kCompile, kTruncated, kUnresolved, kEngine };

  Frames liveFrames() noexcept;
  void prefetchFor(Frames frames) noexcept;
  // How many frames, from the leaf, may have lost their code to the compiler since the note.
  std::ptrdiff_t returnedFramesOf(agent::NotedStack note) noexcept;
  void append(Frames frames, std::ptrdiff_t gone = 0) noexcept;
  void appendFunction(const agent::NotedFrame& frame) noexcept;
  void appendHook(const agent::NotedFrame& frame) noexcept;
  void appendMarker(Marker marker) noexcept;
  void push(agent::FunctionId function, std::uint32_t line) noexcept;
  agent::FunctionId idOf(Marker marker) noexcept;
  // Null if the function cannot be named. The entry lasts until the next call.
  const FunctionCache::Entry* identify(const agent::NotedFrame& frame) noexcept;
  const FunctionCache::Entry* learn(const agent::NotedFrame& frame) noexcept;

  const StackLocation location_;
  const OpcacheMemory opcache_;
  std::uintptr_t opcacheRestarts_ = 0;
  EngineMemory memory_;
  FunctionCache cache_;
  // Bits by address. Few of a request's hundreds of files are ever sampled, and the others need not
  // wait for a cold line of the cache.
  std::uint64_t knownScripts_ = 0;
  LiveChain chain_;
  std::optional<Frames> live_;
  std::span<const std::uintptr_t> preferred_;

  // Those of the read in progress.
  agent::FunctionSink* sink_ = nullptr;
  agent::Stack* stack_ = nullptr;

  FunctionCache::Entry learnt_;
  const Templates& templates_;
  FunctionNamer namer_;
  HookNamer hookNamer_;
};

}  // namespace hotframe::php
