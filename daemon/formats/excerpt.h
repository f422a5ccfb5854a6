// What an export is made from, and what all the writers need to know about it.
#pragma once

#include "daemon/store/source.h"

namespace hotframe {

// The stacks under which an export shows lost time, and the time for which a request's timeline had
// no room. Their state is not known. They are marked as blocked only to stay out of the CPU time.
inline constexpr const char* kLostFrame = "[lost]";
inline constexpr const char* kOmittedFrame = "[omitted]";

struct Excerpt {
  // The samples are the whole of it, lost time included. Kept requests only tell when some of that
  // time passed.
  Profile profile;
  Unit unit;
  // The only state that was asked for.
  std::optional<ThreadState> state;
  std::string title;
  Time start;
  Duration length{};  // zero if unknown
  // How long after its `time` a sample may have been taken. Zero if the times tell nothing.
  std::chrono::seconds step{};

  // "wall", "cpu", "bytes" and the like, made printable.
  std::string measure() const;
  // The mean weight of a tick.
  Duration interval() const;
};

// For formats that have only whole numbers: a weight divided by `divisor` is a number of `unit`.
struct WholeUnit {
  std::string unit;
  std::int64_t divisor = 1;
};

WholeUnit wholeUnitOf(const Excerpt& excerpt);

// Functions as "top" tells them apart, numbered from zero in the order of their names and files.
class FunctionList {
 public:
  struct Entry {
    std::string name;  // printable, and never empty
    std::string file;  // printable
    const Function* function;
  };

  explicit FunctionList(const Dictionary& dictionary);

  std::uint32_t numberOf(FunctionId id) const { return numbers_[indexOf(id)]; }
  const std::vector<std::uint32_t>& numbers() const { return numbers_; }  // by FunctionId
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<std::uint32_t> numbers_;
  std::vector<Entry> entries_;
};

// Throws QueryLimitError if what an export holds in memory has grown past the limit.
void limitExport(std::size_t bytes);

}  // namespace hotframe
