// The collector's copy of the functions that one FunctionSink has numbered. It keeps their text so
// that every new connection can be told again.
#pragma once

#include <string>
#include <vector>

#include "agent/core/sampling/interpreter.h"

namespace hotframe::agent {

class FunctionCatalog final : public FunctionSink {
 public:
  // Where the encoder remembers the function's number on the connection.
  struct WireNumber {
    std::uint32_t epoch = 0;
    std::uint32_t number = 0;
  };

  // Always the next id.
  FunctionId idOf(const FunctionText& function) noexcept override;
  FunctionText text(FunctionId id) const;
  WireNumber& wireNumber(FunctionId id) { return entries_.at(index(id)).wire; }

  // A function's text on the wire depends on the application's root.
  void forgetWireNumbers() noexcept;
  void clear() noexcept;
  std::size_t size() const { return entries_.size(); }

 private:
  static std::size_t index(FunctionId id) { return static_cast<std::size_t>(id) - 1; }

  struct Entry {
    std::uint32_t offset;
    std::uint32_t firstLine;
    std::uint16_t nameSize;
    std::uint16_t classSize;
    std::uint16_t fileSize;
    FunctionKind kind;
    WireNumber wire;
  };
  std::vector<Entry> entries_;
  std::string texts_;
};

}  // namespace hotframe::agent
