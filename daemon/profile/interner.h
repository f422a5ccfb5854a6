// Builds a Dictionary that holds each thing once, and carries ids from one dictionary to another.
#pragma once

#include <memory>

#include "daemon/profile/profile.h"
#include "daemon/profile/stack_copies.h"

namespace hotframe {

class Interner {
 public:
  Interner();
  Interner(Interner&&) noexcept;
  Interner& operator=(Interner&&) noexcept;
  ~Interner();

  FunctionId intern(const Function& function);
  StackId intern(const Frame& frame);
  OpcodeId intern(const std::string& opcode);
  ContextId intern(const Context& context);

  // None if it has not been interned.
  FunctionId find(const Function& function) const;

  // Interning invalidates references to its entries.
  const Dictionary& dictionary() const;
  // Roughly the memory that it takes.
  std::size_t bytes() const;
  // The part of that which is stacks.
  std::size_t stackBytes() const;
  // Leaves the interner empty.
  Dictionary take();
  // Leaves all else as it is, and room for as many stacks again.
  Stacks takeStacks();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Gives the id in `to` of what an id means in `from`, copying each thing when it is first needed.
class Importer {
 public:
  Importer(const Dictionary& from, Interner& to);
  // For stacks that were taken from `to`. All other ids stay as they are.
  Importer(const Stacks& from, Interner& to);

  FunctionId operator()(FunctionId id);
  StackId operator()(StackId id);
  OpcodeId operator()(OpcodeId id);
  ContextId operator()(ContextId id);

  bool changesOnlyStacks() const { return &from_ == &to_.dictionary(); }
  void rewrite(std::vector<Step>& steps);
  // For when `from` has been given other stacks over the same functions.
  void forgetStacks();

 private:
  const Dictionary& from_;
  Interner& to_;
  std::vector<FunctionId> functions_;
  StackCopies stacks_;
  std::vector<OpcodeId> opcodes_;
  std::vector<ContextId> contexts_;
};

// The records, with a dictionary of only what they use.
Profile extract(const Dictionary& dictionary, Records records, std::size_t expectedFrames = 0);

}  // namespace hotframe
