#include "daemon/store/journal/unsent.h"

#include <algorithm>

namespace hotframe {
namespace {

// Roughly the bytes that each thing adds to a segment, which only its first user pays.
class FirstUse {
 public:
  static constexpr std::uint64_t kEntry = 8;

  explicit FirstUse(const Dictionary& names) : names_(names) {}

  std::uint64_t operator()(ContextId id) {
    if (!isFirst(contexts_, id)) {
      return 0;
    }
    const auto& context = names_.contexts[id];
    auto bytes = context.service.size() + context.route.size();
    for (const auto& [key, value] : context.labels) {
      bytes += key.size() + value.size();
    }
    return bytes;
  }

  std::uint64_t operator()(OpcodeId id) {
    return isFirst(opcodes_, id) ? names_.opcodes[id].size() : 0;
  }

  std::uint64_t operator()(StackId id) {
    std::uint64_t bytes = 0;
    for (; id != StackId{} && isFirst(stacks_, id); id = names_.stacks[id].caller) {
      const auto& function = names_.leaf(id);
      const bool first = isFirst(functions_, names_.stacks[id].function);
      bytes += kEntry + (first ? function.name.size() + function.file.size() : 0);
    }
    return bytes;
  }

 private:
  static bool isFirst(std::vector<bool>& seen, auto id) {
    const bool first = !seen[indexOf(id)];
    seen[indexOf(id)] = true;
    return first;
  }

  const Dictionary& names_;
  std::vector<bool> contexts_ = std::vector<bool>(names_.contexts.size());
  std::vector<bool> opcodes_ = std::vector<bool>(names_.opcodes.size());
  std::vector<bool> stacks_ = std::vector<bool>(names_.stacks.size());
  std::vector<bool> functions_ = std::vector<bool>(names_.functions.size());
};

}  // namespace

UserShares sharesOf(const Profile& profile, std::uint64_t bytes) {
  const auto& names = profile.dictionary;
  FirstUse cost(names);
  std::vector<std::uint64_t> costs(names.contexts.size());
  const auto charge = [&](ContextId context, std::uint64_t more) {
    costs[indexOf(context)] += FirstUse::kEntry + cost(context) + more;
  };
  for (const auto& sample : profile.records.samples) {
    charge(sample.context, cost(sample.stack) + cost(sample.opcode));
  }
  for (const auto& total : profile.records.requestTotals) {
    charge(total.context, 0);
  }
  for (const auto& loss : profile.records.losses) {
    charge(loss.context, 0);
  }
  for (const auto& request : profile.records.requests) {
    charge(request.context, request.id.size());
    for (const auto& step : request.steps) {
      charge(request.context, cost(step.stack));
    }
  }
  UserShares shares;
  double all = 0;
  for (std::uint32_t i = 0; i < costs.size(); ++i) {
    if (costs[i] > 0) {
      shares[std::string(names.contexts[ContextId{i}].uid())] += costs[i];
      all += static_cast<double>(costs[i]);
    }
  }
  for (auto& [user, share] : shares) {
    share =
        static_cast<std::uint64_t>(static_cast<double>(bytes) * static_cast<double>(share) / all);
  }
  return shares;
}

Profile withoutUser(Profile profile, const std::string& user) {
  auto& contexts = profile.dictionary.contexts;
  auto& records = profile.records;
  Records dropped;
  const auto drop = [&](auto list) {
    const auto isTheirs = [&](const auto& record) {
      return contexts[record.context].uid() == user;
    };
    std::ranges::copy_if(records.*list, std::back_inserter(dropped.*list), isTheirs);
    std::erase_if(records.*list, isTheirs);
  };
  drop(&Records::samples);
  drop(&Records::losses);
  drop(&Records::requestTotals);
  drop(&Records::requests);
  drop(&Records::speeds);

  UnsentLosses unsent;
  unsent.add(extract(profile.dictionary, std::move(dropped)));
  const auto lost = unsent.take();
  for (auto loss : lost.records.losses) {
    loss.context = contexts.add(lost.dictionary.contexts[loss.context]);
    records.losses.push_back(loss);
  }
  return extract(profile.dictionary, std::move(records));
}

void UnsentLosses::add(const Profile& profile) {
  forEachAsLoss(profile.records, LossCause::kNotForwarded, [&](Loss loss) {
    const auto& context = profile.dictionary.contexts[loss.context];
    loss.time = std::chrono::floor<std::chrono::hours>(loss.time);
    loss.context = names_.intern(context.brief({kHostLabel}));
    tally_.add(loss);
  });
}

// These come round again for as long as the outage lasts, so old hours become one.
Profile UnsentLosses::take() {
  constexpr std::chrono::days kByHour{14};
  Profile all{names_.take(), tally_.take()};
  const auto last = all.period().last;
  for (auto loss : all.records.losses) {
    loss.time = std::max(loss.time, last - kByHour);
    tally_.add(loss);
  }
  return {std::move(all.dictionary), tally_.take()};
}

}  // namespace hotframe
