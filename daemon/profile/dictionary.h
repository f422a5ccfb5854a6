// The things that samples refer to by number: functions, stacks, opcodes and contexts. Identity is
// by content, so profiles from different processes and hosts merge.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "daemon/profile/context.h"

namespace hotframe {

// Each is a position in one Dictionary. Zero means "none".
enum class FunctionId : std::uint32_t {};
enum class StackId : std::uint32_t {};
enum class OpcodeId : std::uint32_t {};
enum class ContextId : std::uint32_t {};

template <typename Id>
constexpr std::uint32_t indexOf(Id id) {
  return static_cast<std::uint32_t>(id);
}

// The numbers are stored.
enum class FunctionKind : std::uint8_t {
  kUser = 0,
  kInternal = 1,
  kScript = 2,
  kMarker = 3,
  kNative = 4,     // machine code in a library or program, which `file` names
  kGenerated = 5,  // a JIT's code that stands under the function it was made for, or for none
};

inline bool isProgram(FunctionKind kind) {
  return kind == FunctionKind::kUser || kind == FunctionKind::kScript;
}

inline bool isMachineCode(FunctionKind kind) {
  return kind == FunctionKind::kNative || kind == FunctionKind::kGenerated;
}

// Which of a JIT's compilers made some code. The numbers are stored, so add at the end.
enum class JitTier : std::uint8_t {
  kUnknown,
  kInterpreter,
  kBaseline,
  kMaglev,
  kDfg,
  kFtl,
  kOptimized,
  kCompiled,  // by a compiler that the name does not tell
  kPrecompiled,
  kFunction,
  kTrace,
  kBuiltin,
  kRegExp,
  kStub,
};

std::string_view nameOf(JitTier tier);

struct Function {
  std::string name;
  std::string file;
  std::string className;
  std::uint32_t firstLine = 0;
  FunctionKind kind = FunctionKind::kUser;
  // In another tool's file, a different function has the same name and file. It is never stored.
  bool hasNamesake = false;

  bool operator==(const Function&) const = default;
};

// What answers tell functions apart by: the name and the file, since a deploy moves the first line.
// That counts only between namesakes.
using FunctionIdentity = std::tuple<std::string_view, std::string_view, std::uint32_t>;

inline FunctionIdentity identityOf(const Function& function) {
  return {function.name, function.file, function.hasNamesake ? function.firstLine : 0};
}

// A stack is its leaf frame on top of a shorter stack, which always has a lower id.
struct Frame {
  StackId caller{};
  FunctionId function{};
  std::uint32_t line = 0;
  // Known exactly if the frame ran generated code. A function is the same in every tier.
  JitTier tier = JitTier::kUnknown;

  bool operator==(const Frame&) const = default;
};

template <typename Id, typename Entry>
class Table {
 public:
  Id add(Entry entry) {
    entries_.push_back(std::move(entry));
    return static_cast<Id>(entries_.size() - 1);
  }
  // Removes every entry but "none", and keeps the memory.
  void clear() { entries_.resize(1); }
  void reserve(std::size_t entries) { entries_.reserve(entries + 1); }
  const Entry& operator[](Id id) const { return entries_[indexOf(id)]; }
  const std::vector<Entry>& all() const { return entries_; }
  // One more than the highest id.
  std::uint32_t size() const { return static_cast<std::uint32_t>(entries_.size()); }

  bool operator==(const Table&) const = default;

 private:
  std::vector<Entry> entries_{Entry{}};
};

using Stacks = Table<StackId, Frame>;

struct Dictionary {
  Table<FunctionId, Function> functions;
  Stacks stacks;
  Table<OpcodeId, std::string> opcodes;
  Table<ContextId, Context> contexts;

  // The stack and all that it stands on, root first.
  std::vector<StackId> path(StackId stack) const;
  const Function& leaf(StackId stack) const { return functions[stacks[stack].function]; }

  bool operator==(const Dictionary&) const = default;
};

}  // namespace hotframe
