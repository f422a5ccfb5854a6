// Reads a stack block frame by frame, without holding its tree. Everything throws DamagedError.
#pragma once

#include "daemon/store/codec/stack_block.h"
#include "daemon/store/codec/stack_columns.h"

namespace hotframe {

class StackBlockReader {
 public:
  StackBlockReader(std::string_view blob, Second start, NameCounts names);

  const std::vector<ContextId>& contexts() const { return contexts_; }

  // This comes before all that follows.
  void readSites();
  // Frames without callers. The first stands for what is above the roots.
  const std::vector<Frame>& sites() const { return sites_; }
  // A walk does not need them.
  void dropSites() { std::vector<Frame>().swap(sites_); }
  std::uint32_t frames() const { return frames_; }
  std::uint32_t samples() const { return rowsLeft_; }  // until it is walked

  // By site: whether it can be among a stack's first frames.
  std::vector<bool> sitesDownTo(std::size_t depth) const;
  void mark(UsedNames& used);

  // Calls `visitor.enter(depth, site)` for each frame, and then `visitor.add(sample)` for each of
  // its samples, which have no stack.
  void walk(auto& visitor) {
    struct Open {
      std::uint32_t call;
      std::uint32_t calleesLeft;
      std::uint32_t depth;  // of its callees
      std::uint32_t fanOut;
    };
    std::vector<Open> path;
    std::vector<Habit> habits(firstCalls_.size() - 1);
    std::uint32_t depth = 0;
    auto frame = root_;
    for (auto framesLeft = frames_;; --framesLeft) {
      const auto shape = in_.getCount(kShape + frame.fanOut);
      const auto callees = getRest(shape / kShapeBase);
      if (const auto own = getRest(shape % kShapeBase); own > 0) {
        requireSound(own <= rowsLeft_, "a block has more samples than it says");
        requireSound(depth > 0, "a sample has no stack");
        rowsLeft_ -= own;
        getSamples(own, habits[frame.site], visitor);
      }
      Open next{frame.firstCall, callees, depth, frame.fanOut};
      if (callees == 0) {
        if (path.empty()) {
          return;
        }
        next = path.back();
        path.pop_back();
      }
      next.call += next.fanOut > 1 ? in_.getCount(kCallee + next.fanOut) : 0;
      requireSound(next.call < calls_.size() && framesLeft > 1, "a call is unknown");
      if (--next.calleesLeft > 0) {
        path.push_back(next);
      }
      frame = calls_[next.call];
      __builtin_prefetch(calls_.data() + frame.firstCall);
      visitor.enter(next.depth, frame.site);
      depth = next.depth + 1;
    }
  }

 private:
  // It repeats where its site's calls are, so that going down a frame takes one read of memory.
  struct Callee {
    std::uint32_t site = 0;
    std::uint32_t firstCall : 28 = 0;
    std::uint32_t fanOut : 4 = 0;
  };

  void readCalls();

  std::uint32_t getRest(std::uint32_t count) {
    return count == kShapeBase - 1 ? count + in_.getCount(kShapeRest) : count;
  }

  [[gnu::always_inline]] void getSamples(std::uint32_t count, Habit& habit, auto& visitor) {
    std::uint64_t rest = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const auto activity = in_.get(kActivity + (i == 0 ? 0 : 1));
      if (activity != 0) {
        const auto place = activity / 3;
        habit.note(place,
                   place < Habit::kOpcodes ? habit.opcodes[place]
                                           : optionalId(in_.get(kNewOpcode), names_.opcodes),
                   static_cast<ThreadState>((indexOf(habit.state) + activity) % 3));
      }
      if (activity == 0 && i > 0) {
        context_ += in_.get(kNextContext);
      } else {
        const auto context = in_.get(kFirstContext);
        context_ = context != 0 ? context - 1 : context_;
      }
      requireSound(context_ < contexts_.size(), "a context is unknown");
      const auto ticks = in_.get(kSampleTicks + (count == 1 ? 0 : 1));
      const auto before = std::exchange(rest, in_.get(kSampleRest));
      const auto time = start_ + std::chrono::seconds(in_.getCount(kSampleSecond));
      const auto weight = weightOf(ticks + in_.getSigned(kSampleWhole), tick_, rest - before);
      // Samples of nothing take no room in a block, so there can be any number of them.
      if (ticks != 0 || weight != Amount{}) {
        visitor.add(
            Sample{time, contexts_[context_], {}, habit.opcodes[0], habit.state, weight, ticks});
      }
    }
  }

  ColumnReader in_;
  Second start_;
  NameCounts names_;
  std::uint64_t tick_;
  std::vector<ContextId> contexts_;
  std::vector<Frame> sites_;
  std::vector<Callee> calls_;
  std::vector<std::uint32_t> firstCalls_;  // by site, and then the end
  Callee root_;
  std::uint32_t frames_ = 0;
  std::uint32_t rowsLeft_ = 0;
  std::uint64_t context_ = 0;
};

}  // namespace hotframe
