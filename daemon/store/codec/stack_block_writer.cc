#include "daemon/store/codec/stack_block.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <numeric>
#include <span>

#include "daemon/profile/hash_tables.h"
#include "daemon/profile/projections/projection.h"
#include "daemon/store/codec/stack_columns.h"

namespace hotframe {
namespace {

// A key in the upper 96 bits, above room for a number. Plain numbers sort fastest.
using SortKey = unsigned __int128;

// Replaces each of `count` keys by its place among the different ones, which are returned in order.
std::vector<SortKey> rankKeys(std::size_t count, auto keyOf, std::vector<std::uint32_t>& ranks) {
  constexpr std::size_t kUsualKeys = 16'384;
  HashMap<std::pair<std::uint64_t, std::uint32_t>, std::uint32_t> seen;
  seen.reserve(std::min(count, kUsualKeys));
  std::vector<SortKey> keys;
  ranks.resize(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto [at, isNew] = seen.try_emplace(keyOf(i), static_cast<std::uint32_t>(keys.size()));
    if (isNew) {
      keys.push_back(SortKey{at->first.first} << 64 | SortKey{at->first.second} << 32 | at->second);
    }
    ranks[i] = at->second;
  }
  boost::sort::pdqsort_branchless(keys.begin(), keys.end());
  std::vector<std::uint32_t> places(keys.size());
  for (std::uint32_t place = 0; const auto key : keys) {
    places[static_cast<std::uint32_t>(key)] = place++;
  }
  for (auto& rank : ranks) {
    rank = places[rank];
  }
  return keys;
}

// The numbers from `first` up to `end`, by the group that each belongs to.
class Grouped {
 public:
  Grouped(std::size_t groups, std::uint32_t first, std::size_t end, auto groupOf)
      : starts_(groups + 2), items_(end - first) {
    for (auto i = first; i < end; ++i) {
      ++starts_[indexOf(groupOf(i)) + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (auto i = first; i < end; ++i) {
      if (i + kAhead < end) {
        __builtin_prefetch(items_.data() + starts_[indexOf(groupOf(i + kAhead)) + 1], 1);
      }
      items_[starts_[indexOf(groupOf(i)) + 1]++] = i;
    }
  }

  std::span<std::uint32_t> in(std::uint32_t group) {
    return {items_.data() + starts_[group], items_.data() + starts_[group + 1]};
  }
  std::span<std::uint32_t> sorted(std::uint32_t group, auto keyOf) {
    const auto items = in(group);
    if (items.size() > 1) {
      std::sort(items.begin(), items.end(), [&](auto a, auto b) { return keyOf(a) < keyOf(b); });
    }
    return items;
  }
  // One that comes a little later than this item, in whatever group.
  std::uint32_t after(const std::uint32_t& item) const {
    return items_[std::min<std::size_t>(&item - items_.data() + kAhead, items_.size() - 1)];
  }

 private:
  static constexpr std::uint32_t kAhead = 24;

  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> items_;
};

class StackEncoder {
 public:
  StackEncoder(const Stacks& stacks, const std::vector<Sample>& samples, Second start)
      : stacks_(stacks), samples_(samples), start_(start), tick_(usualTick(samples)) {}

  std::string encode(const WalksFor& walksFor) && {
    out_.put(kStackHead, tick_);
    putContexts();
    const auto sites = putSites();
    if (walksFor) {
      walks_ = walksFor(sites);
    }
    putCalls();
    out_.put(kStackHead, stacks_.size());
    out_.put(kStackHead, samples_.size());
    putTree();
    return std::move(out_).finish();
  }

 private:
  void putContexts() {
    const auto contexts = rankKeys(
        samples_.size(), [&](auto i) { return std::pair(indexOf(samples_[i].context), 0U); },
        contextOf_);
    out_.put(kStackHead, contexts.size());
    for (std::uint64_t previous = 0; const auto key : contexts) {
      const auto context = static_cast<std::uint64_t>(key >> 64);
      out_.put(kContextStep, context - std::exchange(previous, context));
    }
  }

  std::vector<Frame> putSites() {
    const auto sites = rankKeys(
        stacks_.size(),
        [&](auto i) {
          const auto& frame = stacks_[StackId{i}];
          return std::pair(std::uint64_t{indexOf(frame.function)} << 32 | frame.line,
                           indexOf(frame.tier));
        },
        siteOf_);
    out_.put(kStackHead, sites.size());
    std::vector<Frame> frames(sites.size());
    for (std::size_t i = 1; i < sites.size(); ++i) {
      const auto place = static_cast<std::uint64_t>(sites[i] >> 64);
      const auto before = static_cast<std::uint64_t>(sites[i - 1] >> 64);
      const auto step = (place >> 32) - (before >> 32);
      out_.put(kSiteFunction, step);
      out_.put(kSiteLine, static_cast<std::uint32_t>(step == 0 ? place - before : place));
      out_.put(kSiteTier, static_cast<std::uint32_t>(sites[i] >> 32));
      frames[i] = {{},
                   static_cast<FunctionId>(place >> 32),
                   static_cast<std::uint32_t>(place),
                   static_cast<JitTier>(sites[i] >> 32)};
    }
    habits_.resize(sites.size());
    return frames;
  }

  void putCalls() {
    const auto sites = habits_.size();
    Grouped called(sites, 1, stacks_.size(),
                   [&](auto i) { return siteOf_[indexOf(stacks_[StackId{i}].caller)]; });
    callOf_.resize(stacks_.size());
    callCounts_.resize(sites);
    std::vector<std::uint32_t> lastCaller(sites, UINT32_MAX);
    std::vector<std::uint32_t> places(sites);
    std::vector<std::uint32_t> callees;
    std::int64_t first = 0;
    for (std::uint32_t site = 0; site < sites; ++site) {
      callees.clear();
      for (const auto& frame : called.in(site)) {
        const auto later = called.after(frame);
        __builtin_prefetch(&siteOf_[later]);
        __builtin_prefetch(&callOf_[later], 1);
        if (std::exchange(lastCaller[siteOf_[frame]], site) != site) {
          callees.push_back(siteOf_[frame]);
        }
      }
      if (callees.size() > 1) {
        std::sort(callees.begin(), callees.end());
      }
      for (auto& count = callCounts_[site]; count < callees.size(); ++count) {
        places[callees[count]] = count;
        if (count == 0) {
          const auto step = callees[0] - std::exchange(first, callees[0]);
          out_.putSigned(kFirstCall, step >> 7);
          out_.put(kFirstCallLow, step & 127);
        } else {
          out_.put(kNextCall, callees[count] - callees[count - 1]);
        }
      }
      out_.put(kCallCount, callees.size());
      for (const auto frame : called.in(site)) {
        callOf_[frame] = places[siteOf_[frame]];
      }
    }
  }

  void putTree() {
    Grouped callees(stacks_.size(), 1, stacks_.size(),
                    [&](auto i) { return stacks_[StackId{i}].caller; });
    Grouped rows(stacks_.size(), 0, samples_.size(), [&](auto i) { return samples_[i].stack; });
    struct Waiting {
      std::uint32_t frame = 0;
      std::uint32_t depth = 0;
      std::size_t fanOut = 0;  // its caller's
      std::uint32_t step = 0;  // from its sibling
    };
    for (std::vector<Waiting> waiting(1); !waiting.empty();) {
      const auto next = waiting.back();
      waiting.pop_back();
      if (next.fanOut > 1) {
        out_.put(kCallee + next.fanOut, next.step);
      }
      const auto children = callees.sorted(next.frame, [&](auto i) { return callOf_[i]; });
      const auto own = rows.sorted(next.frame, [&](auto i) {
        return std::tuple(samples_[i].opcode, samples_[i].state, contextOf_[i], samples_[i].time);
      });
      const auto site = siteOf_[next.frame];
      const auto fanOut = fanOutOf(callCounts_[site]);
      const auto high = putRest(children.size());
      out_.put(kShape + fanOut, high * kShapeBase + putRest(own.size()));
      putSamples(own, habits_[site]);
      if (!walks_.empty() && next.depth > 0) {
        walk(next.depth - 1, site, own);
      }
      for (auto i = children.size(); i-- > 0;) {
        const auto before = i > 0 ? callOf_[children[i - 1]] : 0;
        waiting.push_back({children[i], next.depth + 1, fanOut, callOf_[children[i]] - before});
      }
    }
  }

  void walk(std::uint32_t depth, std::uint32_t site, std::span<const std::uint32_t> rows) {
    tracker_.enter(depth, site);
    for (const auto row : rows) {
      const auto kept = tracker_.takeKept();
      for (auto* each : walks_) {
        each->add(tracker_.path(), kept, samples_[row]);
      }
    }
  }

  std::size_t putRest(std::size_t count) {
    if (count >= kShapeBase - 1) {
      out_.put(kShapeRest, count - (kShapeBase - 1));
    }
    return std::min<std::size_t>(count, kShapeBase - 1);
  }

  void putSamples(std::span<const std::uint32_t> rows, Habit& habit) {
    std::uint64_t rest = 0;
    for (const auto& row : rows) {
      const auto& sample = samples_[row];
      const bool first = &row == rows.data();
      const std::size_t place =
          std::find(habit.opcodes.begin(), habit.opcodes.end(), sample.opcode) -
          habit.opcodes.begin();
      const auto activity = 3 * place + (3 + indexOf(sample.state) - indexOf(habit.state)) % 3;
      habit.note(place, sample.opcode, sample.state);
      out_.put(kActivity + (first ? 0 : 1), activity);
      if (place == Habit::kOpcodes) {
        out_.put(kNewOpcode, indexOf(sample.opcode));
      }
      const auto context = contextOf_[row];
      if (activity == 0 && !first) {
        out_.put(kNextContext, context - lastContext_);
      } else {
        out_.put(kFirstContext, context == lastContext_ ? 0 : 1 + context);
      }
      lastContext_ = context;
      out_.put(kSampleSecond, (sample.time - start_).count());
      out_.put(kSampleTicks + (rows.size() == 1 ? 0 : 1), sample.ticks);
      const auto sum = rest + sample.weight.count();
      const auto whole = sum == tick_ ? 1 : sum / tick_;
      rest = sum - whole * tick_;
      out_.putSigned(kSampleWhole, whole - sample.ticks);
      out_.put(kSampleRest, rest);
    }
  }

  const Stacks& stacks_;
  const std::vector<Sample>& samples_;
  Second start_;
  std::uint64_t tick_;
  ColumnWriter out_{kStackColumns};
  std::vector<std::uint32_t> contextOf_;   // by sample
  std::vector<std::uint32_t> siteOf_;      // by frame
  std::vector<std::uint32_t> callOf_;      // by frame: its place among its caller's site's calls
  std::vector<std::uint32_t> callCounts_;  // by site
  std::vector<Habit> habits_;              // by site
  std::uint32_t lastContext_ = 0;
  std::vector<Walk*> walks_;
  PathTracker tracker_;
};

}  // namespace

std::string encodeStackBlock(const Stacks& stacks, const std::vector<Sample>& samples, Second start,
                             const WalksFor& walksFor) {
  return StackEncoder(stacks, samples, start).encode(walksFor);
}

}  // namespace hotframe
