#include "daemon/store/codec/stack_block_reader.h"

namespace hotframe {

StackBlockReader::StackBlockReader(std::string_view blob, Second start, NameCounts names)
    : in_(blob, kStackColumns), start_(start), names_(names), tick_(in_.get(kStackHead)) {
  contexts_.resize(in_.getDistinctCount(kStackHead));
  for (std::uint64_t id = 0; auto& context : contexts_) {
    context = requiredId(id += in_.get(kContextStep), names.contexts);
  }
}

void StackBlockReader::readSites() {
  sites_.resize(std::max(in_.getDistinctCount(kStackHead), 1U));
  for (std::size_t i = 1; i < sites_.size(); ++i) {
    const auto& before = sites_[i - 1];
    const auto step = in_.get(kSiteFunction);
    sites_[i].function = requiredId(indexOf(before.function) + step, names_.functions);
    sites_[i].line = static_cast<std::uint32_t>(in_.get(kSiteLine) + (step == 0 ? before.line : 0));
    const auto tier = in_.get(kSiteTier);
    sites_[i].tier = static_cast<JitTier>(tier <= indexOf(JitTier::kStub) ? tier : 0);
  }
  readCalls();
  frames_ = in_.getDistinctCount(kStackHead);
  rowsLeft_ = in_.getCount(kStackHead);
}

void StackBlockReader::readCalls() {
  firstCalls_.resize(sites_.size() + 1);
  for (std::size_t site = 0; site < sites_.size(); ++site) {
    firstCalls_[site + 1] = firstCalls_[site] + in_.getDistinctCount(kCallCount, firstCalls_[site]);
  }
  const auto calleeAt = [&](std::uint32_t site) {
    const auto fanOut = fanOutOf(firstCalls_[site + 1] - firstCalls_[site]);
    return Callee{site, firstCalls_[site] & 0xFFFFFFF, static_cast<std::uint32_t>(fanOut) & 0xF};
  };
  calls_.reserve(firstCalls_.back());
  std::uint64_t first = 0;
  for (std::size_t site = 0; site < sites_.size(); ++site) {
    for (auto i = firstCalls_[site]; i < firstCalls_[site + 1]; ++i) {
      const bool isFirst = i == firstCalls_[site];
      if (isFirst) {
        first +=
            static_cast<std::uint64_t>(in_.getSigned(kFirstCall)) * 128 + in_.get(kFirstCallLow);
      }
      const auto callee = isFirst ? first : calls_.back().site + in_.get(kNextCall);
      requireSound(callee > 0 && callee < sites_.size(), "a site is unknown");
      calls_.push_back(calleeAt(static_cast<std::uint32_t>(callee)));
    }
  }
  root_ = calleeAt(0);
}

std::vector<bool> StackBlockReader::sitesDownTo(std::size_t depth) const {
  std::vector<bool> isReached(sites_.size());
  for (std::vector<std::uint32_t> level{0}; depth > 0 && !level.empty(); --depth) {
    for (const auto caller : std::exchange(level, {})) {
      for (auto i = firstCalls_[caller]; i < firstCalls_[caller + 1]; ++i) {
        if (const auto site = calls_[i].site; !isReached[site]) {
          isReached[site] = true;
          level.push_back(site);
        }
      }
    }
  }
  return isReached;
}

void StackBlockReader::mark(UsedNames& used) {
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

void decodeStackBlock(std::string_view blob, Second start, const Dictionary& names, Stacks& stacks,
                      std::vector<Sample>& samples) {
  struct Builder {
    const std::vector<Frame>& sites;
    Stacks& stacks;
    std::vector<Sample>& samples;
    std::vector<StackId> path{StackId{}};
    StackId last{};

    void enter(std::uint32_t depth, std::uint32_t site) {
      auto frame = sites[site];
      frame.caller = path[depth];
      if (depth + 1 == path.size()) {
        path.emplace_back();
      }
      last = path[depth + 1] = stacks.add(frame);
    }
    void add(Sample sample) {
      sample.stack = last;
      samples.push_back(sample);
    }
  };
  StackBlockReader block(blob, start, names);
  block.readSites();
  stacks.clear();
  stacks.reserve(block.frames());
  samples.clear();
  Builder builder{block.sites(), stacks, samples};
  block.walk(builder);
}

bool hasLoneStacks(std::string_view blob, const Dictionary& names) {
  constexpr std::size_t kFewestFrames = 1'000'000;
  constexpr std::size_t kFramesForASample = 16;
  StackBlockReader block(blob, {}, names);
  block.readSites();
  return block.frames() >= std::max(kFewestFrames, kFramesForASample * block.samples());
}

void markUsedNames(std::string_view blob, const Dictionary& names, UsedNames& used) {
  StackBlockReader block(blob, {}, names);
  block.readSites();
  block.mark(used);
}

}  // namespace hotframe
