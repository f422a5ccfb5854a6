// Makes a profile of another tool's stacks, which come whole and in any order, and holds the limits
// that all readers share.
#pragma once

#include <memory>
#include <span>

#include "daemon/formats/readers.h"

namespace hotframe {

// What one of a file's counts stands for. Other than time, a weight is in thousandths, since
// folded stacks may have decimals.
struct CountUnit {
  Unit unit;
  std::int64_t weight = 1000;

  // "us", "nanoseconds", "KiB"... in any letter case. Any other word is a unit of its own.
  static CountUnit named(std::string_view word);
};

class ProfileBuilder {
 public:
  // A function and a line.
  enum class Place : std::uint32_t {};

  explicit ProfileBuilder(CountUnit unit);
  ~ProfileBuilder();

  // Fills in the kind and the class, as far as the name tells them.
  FunctionId function(Function function);
  Place place(FunctionId function, std::uint32_t line);
  ContextId context(const Context& context);

  // Frames come root first, and then the sample that they belong to, without stack and weight.
  void push(std::span<const Place> frames);
  void add(Sample sample, long double count);

  ForeignProfile finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hotframe
