// Names the function of a noted frame. The function may have been freed, or the note torn, so
// everything is copied and checked before it is believed.
#pragma once

#include <array>

#include "agent/core/interpreter.h"
#include "agent/php/user_code.h"

namespace hotframe::php {

// For how long an address goes on meaning the same function.
enum class Lifetime : std::uint8_t { kProcess, kRequest, kUntilCompile, kNow };

struct NamedFunction {
  agent::FunctionText text;  // no name: the engine's own scaffolding, which stacks leave out
  Lifetime lifetime = Lifetime::kNow;
  OpcodeRange opcodes{};
  std::uint32_t lastLine = 0;
  // A closure whose `identity` no other closure has in this request.
  bool identityIsUnique = false;
};

class FunctionNamer {
 public:
  explicit FunctionNamer(EngineMemory& memory) : memory_(memory) {}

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
    void clear() noexcept { size_ = 0; }
    std::string_view view() const noexcept { return {bytes_.data(), size_}; }

   private:
    std::size_t size_ = 0;
    std::array<char, wire::kMaxNameBytes> bytes_;
  };

  std::optional<NamedFunction> nameScript(std::uintptr_t address) noexcept;
  std::optional<NamedFunction> nameUser(const agent::NotedFrame& frame) noexcept;
  std::optional<NamedFunction> nameInternal(const agent::NotedFrame& frame,
                                            const zend_internal_function& function) noexcept;
  std::optional<NamedFunction> namePlacedClosure(const agent::NotedFrame& frame) noexcept;
  void nameClosure(std::uint32_t line) noexcept;
  bool readFile(const zend_string* file) noexcept;
  bool readName(const zend_class_entry* scope, const zend_string* name) noexcept;
  NamedFunction withCode(agent::FunctionKind kind, const zend_op_array& code) const noexcept;

  EngineMemory& memory_;
  Text name_;
  Text class_;
  Text file_;
};

}  // namespace hotframe::php
