#include "daemon/store/stack_block.h"
#include "daemon/store/stack_columns.h"

namespace hotframe {
namespace {

class StackDecoder {
 public:
  StackDecoder(std::string_view blob, Second start, const Dictionary& names)
      : in_(blob, kStackColumns), start_(start), names_(names), tick_(in_.get(kStackHead)) {
    contexts_.resize(in_.getDistinctCount(kStackHead));
    for (std::uint64_t id = 0; auto& context : contexts_) {
      context = requiredId(id += in_.get(kContextStep), names.contexts);
    }
    getSites();
    getCalls();
  }

  void decode(Stacks& stacks, std::vector<Sample>& samples) {
    const auto frames = in_.getDistinctCount(kStackHead);
    auto rowsLeft = in_.getCount(kStackHead);
    stacks.clear();
    stacks.reserve(frames);
    samples.clear();
    samples.reserve(std::min<std::size_t>(rowsLeft, in_.maxDistinct()));

    struct Open {
      StackId stack;
      std::uint32_t call;
      std::uint32_t endCall;
      std::uint32_t calleesLeft;
      std::size_t fanOut;
    };
    std::vector<Open> path;
    const auto enter = [&](StackId stack, Site& site) {
      const auto fanOut = fanOutOf(site.endCall - site.firstCall);
      const auto shape = in_.getCount(kShape + fanOut);
      const auto callees = getRest(shape / kShapeBase);
      const auto own = getRest(shape % kShapeBase);
      requireSound(own <= rowsLeft, "a block has more samples than it says");
      rowsLeft -= own;
      requireSound(own == 0 || stack != StackId{}, "a sample has no stack");
      getSamples(own, stack, site.habit, samples);
      if (callees > 0) {
        path.push_back({stack, site.firstCall, site.endCall, callees, fanOut});
      }
    };
    enter(StackId{}, sites_.front());
    while (!path.empty()) {
      auto& caller = path.back();
      caller.call += caller.fanOut > 1 ? in_.getCount(kCallee + caller.fanOut) : 0;
      requireSound(caller.call < caller.endCall && stacks.size() < frames, "a call is unknown");
      auto& site = sites_[calls_[caller.call]];
      const auto stack = stacks.add({caller.stack, site.function, site.line, site.tier});
      if (--caller.calleesLeft == 0) {
        path.pop_back();
      }
      enter(stack, site);
    }
  }

  void mark(UsedNames& used) {
    for (const auto context : contexts_) {
      used.contexts[indexOf(context)] = true;
    }
    for (const auto& site : sites_) {
      used.functions[indexOf(site.function)] = true;
    }
    while (in_.hasMore(kNewOpcode)) {
      used.opcodes[indexOf(optionalId(in_.get(kNewOpcode), names_.opcodes))] = true;
    }
  }

 private:
  struct Site {
    FunctionId function{};
    std::uint32_t line = 0;
    std::uint32_t firstCall = 0;
    std::uint32_t endCall = 0;
    Habit habit;
    JitTier tier{};
  };

  void getSites() {
    sites_.resize(std::max(in_.getDistinctCount(kStackHead), 1U));
    for (std::size_t i = 1; i < sites_.size(); ++i) {
      const auto& before = sites_[i - 1];
      const auto step = in_.get(kSiteFunction);
      sites_[i].function = requiredId(indexOf(before.function) + step, names_.functions);
      sites_[i].line =
          static_cast<std::uint32_t>(in_.get(kSiteLine) + (step == 0 ? before.line : 0));
      const auto tier = in_.get(kSiteTier);
      sites_[i].tier = static_cast<JitTier>(tier <= indexOf(JitTier::kStub) ? tier : 0);
    }
  }

  void getCalls() {
    std::uint64_t first = 0;
    for (auto& site : sites_) {
      site.firstCall = static_cast<std::uint32_t>(calls_.size());
      const auto count = in_.getDistinctCount(kCallCount, calls_.size());
      for (std::uint32_t i = 0; i < count; ++i) {
        if (i == 0) {
          first +=
              static_cast<std::uint64_t>(in_.getSigned(kFirstCall)) * 128 + in_.get(kFirstCallLow);
        }
        const auto callee = i == 0 ? first : calls_.back() + in_.get(kNextCall);
        requireSound(callee > 0 && callee < sites_.size(), "a site is unknown");
        calls_.push_back(static_cast<std::uint32_t>(callee));
      }
      site.endCall = static_cast<std::uint32_t>(calls_.size());
    }
  }

  std::uint32_t getRest(std::uint32_t count) {
    return count == kShapeBase - 1 ? count + in_.getCount(kShapeRest) : count;
  }

  void getSamples(std::uint32_t count, StackId stack, Habit& habit, std::vector<Sample>& samples) {
    std::uint64_t rest = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const auto activity = in_.get(kActivity + (i == 0 ? 0 : 1));
      const auto place = activity / 3;
      habit.note(place,
                 place < Habit::kOpcodes ? habit.opcodes[place]
                                         : optionalId(in_.get(kNewOpcode), names_.opcodes),
                 static_cast<ThreadState>((indexOf(habit.state) + activity) % 3));
      if (activity == 0 && i > 0) {
        context_ += in_.get(kNextContext);
      } else if (const auto context = in_.get(kFirstContext); context != 0) {
        context_ = context - 1;
      }
      requireSound(context_ < contexts_.size(), "a context is unknown");
      const auto ticks = in_.get(kSampleTicks + (count == 1 ? 0 : 1));
      const auto before = std::exchange(rest, in_.get(kSampleRest));
      const auto time = start_ + std::chrono::seconds(in_.getCount(kSampleSecond));
      const auto weight = weightOf(ticks + in_.getSigned(kSampleWhole), tick_, rest - before);
      // Samples of nothing take no room in a block, so there can be any number of them.
      if (ticks != 0 || weight != Duration{}) {
        samples.push_back(
            {time, contexts_[context_], stack, habit.opcodes[0], habit.state, weight, ticks});
      }
    }
  }

  ColumnReader in_;
  Second start_;
  const Dictionary& names_;
  std::uint64_t tick_;
  std::vector<ContextId> contexts_;
  std::vector<Site> sites_;
  std::vector<std::uint32_t> calls_;
  std::uint64_t context_ = 0;
};

}  // namespace

void decodeStackBlock(std::string_view blob, Second start, const Dictionary& names, Stacks& stacks,
                      std::vector<Sample>& samples) {
  StackDecoder(blob, start, names).decode(stacks, samples);
}

void markUsedNames(std::string_view blob, const Dictionary& names, UsedNames& used) {
  StackDecoder(blob, {}, names).mark(used);
}

}  // namespace hotframe
