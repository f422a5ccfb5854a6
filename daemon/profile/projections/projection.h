// A projection is what a query wants from the stacks, such as sums by function, sums by line, or a
// call tree. A source hands it the samples one piece at a time, and the projection adds them up. So
// no query holds all stacks in memory at once.
#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "daemon/profile/interner.h"
#include "daemon/profile/projections/call_tree.h"
#include "daemon/profile/projections/code_row.h"

namespace hotframe {

// To a multiple of the step. A step of zero keeps no times apart.
inline Second roundedDown(Second time, std::chrono::seconds step) {
  return step.count() > 0 ? time - time.time_since_epoch() % step : Second{};
}

// A frame without its caller, and what a walk has to know of its function.
struct Site {
  FunctionId function{};
  FunctionId identity{};  // the first function with that identity
  std::uint32_t line = 0;
  JitTier tier{};
  FunctionKind kind{};
  bool hasFile = false;  // A marker's is its server, and does not count.
};

// Positions among a piece's sites, root first.
using Path = std::span<const std::uint32_t>;

// Follows a walk that goes depth first, and tells what a Walk wants to know of each sample.
class PathTracker {
 public:
  // The roots have depth 0.
  void enter(std::uint32_t depth, std::uint32_t site) {
    if (depth == sites_.size()) {
      sites_.resize(2 * std::size_t{depth} + 64);
    }
    sites_[depth] = site;
    leaveTo(depth);
    ++depth_;
  }
  // Leaves only that many frames.
  void leaveTo(std::uint32_t depth) {
    depth_ = depth;
    kept_ = std::min(kept_, depth);
  }

  Path path() const { return {sites_.data(), depth_}; }
  // How many frames have stayed since this was last asked.
  std::size_t takeKept() { return std::exchange(kept_, depth_); }

 private:
  std::vector<std::uint32_t> sites_;
  std::uint32_t depth_ = 0;
  std::uint32_t kept_ = 0;
};

// Goes through the stacks depth first. It calls `visitor.enter(depth, stack)` for each, and then
// `visitor.add(sample)` for each of its samples.
void walkSamples(const Stacks& stacks, const std::vector<Sample>& samples, auto& visitor) {
  // Lists of each stack's samples, in their order.
  std::vector<std::uint32_t> first(stacks.size());
  std::vector<std::uint32_t> next(samples.size());
  for (auto i = static_cast<std::uint32_t>(samples.size()); i > 0; --i) {
    next[i - 1] = std::exchange(first[indexOf(samples[i - 1].stack)], i);
  }
  std::uint32_t depth = 0;
  walkTree(
      stacks.size(), [&](std::uint32_t i) { return indexOf(stacks[StackId{i}].caller); },
      [&](std::uint32_t i) {
        visitor.enter(depth++, i);
        for (auto at = first[i]; at != 0; at = next[at - 1]) {
          visitor.add(samples[at - 1]);
        }
        return true;
      },
      [&](std::uint32_t /*stack*/) { --depth; });
}

// Sums that a source may have ready, in place of the stacks.
enum class Summary : std::uint8_t { kNone, kFunctions, kLines, kCrown };

// What a source does if it is asked for an estimate, and the stacks would take long to read.
enum class IfTooMuch : std::uint8_t { kReadSome, kReadAll, kReadNone };

// What a source has to know of a projection, mostly to save work.
struct Needs {
  // Sites that occur only deeper than this may have no function.
  std::size_t depth = SIZE_MAX;
  // Whether it takes rows of calls that have no self weight.
  bool calls = true;
  // If there is one, it takes only the rows in which a function of that identity calls or is
  // called.
  FunctionId only{};
  // Whether the frames that InnermostStacks keeps will do, without opcodes and tiers.
  bool onlyInnermost = false;
  // How many times the usual work it is to be given all of a block's samples.
  double effort = 1;
  IfTooMuch ifTooMuch = IfTooMuch::kReadSome;
  // It has had these stacks once, and is likely to refuse their crowns now.
  bool isSecondPass = false;
};

// The top of a tree of calls. Each node comes straight before those inside it.
struct Crown {
  static constexpr double kShare = 0.000025;

  CallTree tree;
  // No call that is missing was larger.
  Amount cut;
  std::vector<CodeRow> functions;  // all of them
};

// Adds up one piece. Several can be under way, each on a thread of its own.
class Walk {
 public:
  virtual ~Walk() = default;

  // The first `kept` frames are still those of the last sample. The more, the quicker.
  virtual void add(Path path, std::size_t kept, const Sample& sample) = 0;
  virtual void end() = 0;
  // Into the projection, whose mutex is held.
  virtual void merge() = 0;
};

// Its ids are those of its own names. A source holds its mutex for every call.
class Projection {
 public:
  Projection();
  Projection(const Projection&) = delete;
  virtual ~Projection();

  std::mutex& mutex() { return mutex_; }
  Interner& names() { return names_; }
  const Dictionary& dictionary() const { return names_.dictionary(); }
  // With no line or tier.
  Site siteOf(const Function& function);
  Site siteOf(FunctionId function) const { return sites_[indexOf(function)]; }

  // For a piece of at most that many frames. It may give none.
  virtual std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t frames) = 0;
  // Unless it does, samples come without theirs.
  virtual bool wantsContexts() const { return false; }
  virtual Needs needs() const { return {}; }
  // Roughly the memory that it takes.
  virtual std::size_t bytes() const { return names_.bytes(); }

  virtual Summary summary() const { return Summary::kNone; }
  virtual void addRows(std::span<const CodeRow> /*rows*/) {}
  // False if it needs the stacks after all.
  virtual bool addCrown(const Crown& /*crown*/) { return false; }

 private:
  struct Identities;

  std::mutex mutex_;
  Interner names_;
  std::unique_ptr<Identities> identities_;
  std::vector<Site> sites_{1};  // by function
};

}  // namespace hotframe
