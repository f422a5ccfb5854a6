// Names the function of a noted frame. The function may have been freed, or the note torn, so
// everything is copied and checked before it is believed.
//
// A name is cached by address for as long as that address keeps its meaning: the process's life for
// built-in functions, until opcache restarts for the functions that it holds, and otherwise one
// request. A closure's address is soon reused, so a closure is known by its run-time cache, and its
// code must contain the noted position.
#pragma once

#include <array>

#include "agent/core/sampling/interpreter.h"
#include "agent/php/source_names.h"
#include "agent/php/user_code.h"
#include "proto/cut_text.h"

namespace hotframe::php {

// For how long an address goes on meaning the same function.
enum class Lifetime : std::uint8_t { kProcess, kOpcache, kRequest, kUntilCompile, kNow };

struct NamedFunction {
  agent::FunctionText text;  // no name: the engine's own scaffolding, which stacks leave out
  Lifetime lifetime = Lifetime::kNow;
  OpcodeRange opcodes{};
  std::uint32_t lastLine = 0;
  Templates::Number fromTemplate = Templates::Number::kNone;
};

class FunctionNamer {
 public:
  FunctionNamer(EngineMemory& memory, const SourceNames& sources)
      : memory_(memory), sources_(sources) {}

  // Asks for the memory that name() will need after the function's own.
  void prefetchNames(const agent::NotedFrame& frame) noexcept;
  // The text lasts until the next call. Nothing if the memory no longer holds that function.
  std::optional<NamedFunction> name(const agent::NotedFrame& frame) noexcept;

 private:
  // Cuts what does not fit.
  class Text {
   public:
    Text& operator<<(std::string_view more) noexcept;
    Text& operator<<(std::uint32_t number) noexcept;
    // False if there is no zend_string at that address.
    bool append(EngineMemory& memory, const zend_string* string) noexcept;
    // Closes a name that ends in a line, with the number on that line if there is one.
    void closePlace(std::uint32_t number) noexcept;
    void clear() noexcept { size_ = 0; }
    std::string_view view() const noexcept {
      return cutText({bytes_.data(), size_}, wire::kMaxNameBytes);
    }

   private:
    std::size_t size_ = 0;
    // One more, to tell whether the cut falls inside a character.
    std::array<char, wire::kMaxNameBytes + 1> bytes_;
  };

  std::optional<NamedFunction> nameCode(const agent::NotedFrame& frame) noexcept;
  std::optional<NamedFunction> nameScript(std::uintptr_t address) noexcept;
  std::optional<NamedFunction> nameUser(const agent::NotedFrame& frame) noexcept;
  std::optional<NamedFunction> nameInternal(const agent::NotedFrame& frame,
                                            const zend_internal_function& function) noexcept;
  std::optional<NamedFunction> namePlacedClosure(const agent::NotedFrame& frame) noexcept;
  std::optional<NamedFunction> namePlacedScript(const agent::NotedFrame& frame) noexcept;
  std::optional<NamedFunction> nameFleetingBuiltIn(const agent::NotedFrame& frame) noexcept;
  void nameClosure(std::uint32_t line, std::uint32_t number) noexcept;
  bool readFile(const zend_string* file) noexcept;
  bool readName(const zend_class_entry* scope, const zend_string* name,
                std::uint32_t number = 0) noexcept;
  NamedFunction withCode(agent::FunctionKind kind, const zend_op_array& code) const noexcept;

  EngineMemory& memory_;
  const SourceNames& sources_;
  Text name_;
  Text class_;
  Text file_;
};

}  // namespace hotframe::php
