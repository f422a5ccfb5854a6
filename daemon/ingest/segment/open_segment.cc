#include "daemon/ingest/segment/open_segment.h"

#include "daemon/text/timestamp.h"

namespace hotframe {

using std::chrono::floor;
using std::chrono::hours;
using std::chrono::minutes;

OpenSegment::OpenSegment(std::vector<std::string> ownLabelKeys, Counters& counters)
    : picker_(counters),
      lastSeal_(currentSecond()),
      contexts_(interner_, std::move(ownLabelKeys), counters, lastSeal_) {}

void OpenSegment::add(Sample sample) {
  if (isOverloaded()) {
    add(Loss{sample.time, sample.context, LossCause::kOverloaded, sample.weight});
    return;
  }
  sample.context = contexts_.storedFor(sample.context, sample.weight);
  tally_.add(sample);
}

void OpenSegment::add(Sample sample, NativePlace place) {
  if (isOverloaded()) {
    add(sample);
    return;
  }
  sample.context = contexts_.storedFor(sample.context, sample.weight);
  nativeSamples_.push_back(sample);
  places_.push_back(std::move(place));
}

void OpenSegment::add(Loss loss) {
  if (isOverloaded()) {
    loss.time = lastSeal_;  // so that losses take no more room than there are contexts
  }
  loss.context = contexts_.storedFor(loss.context);
  tally_.add(loss);
}

void OpenSegment::add(Request request) {
  if (isOverloaded()) {
    add(Loss{request.end(), request.context, LossCause::kOverloaded, {}, 1});
    return;
  }
  const ContextId sent = std::exchange(request.context, contexts_.storedFor(request.context));
  tally_.add(totalOf(request));
  offer({std::move(request), sent});
}

void OpenSegment::keep(Request request) {
  if (!isOverloaded()) {
    const ContextId sent = std::exchange(request.context, contexts_.storedFor(request.context));
    offer({std::move(request), sent});
  }
}

void OpenSegment::offer(OfferedRequest offered) {
  const auto& context = interner_.dictionary().contexts[offered.request.context];
  picker_.offer(context, std::move(offered));
}

// Kept requests are few, so their labels need no limit.
std::vector<Request> OpenSegment::takeRequests(Second now) {
  auto taken = picker_.take(now);
  std::vector<Request> requests;
  requests.reserve(taken.size());
  for (auto& [request, sent] : taken) {
    if (!request.isBrief() && request.context != sent) {
      Context whole = interner_.dictionary().contexts[request.context];
      whole.labels = interner_.dictionary().contexts[sent].labels;
      request.context = interner_.intern(whole);
    }
    requests.push_back(std::move(request));
  }
  return requests;
}

void OpenSegment::addUnstored(const Profile& profile, Second now) {
  Importer imported(profile.dictionary, interner_);
  // These come round again for as long as the store is down, so their times get ever coarser.
  const auto lose = [&](const auto& record, LossCause cause, Amount weight,
                        std::uint64_t requests) {
    const Second time = record.time > now - hours(1) ? Second(floor<minutes>(record.time))
                                                     : Second(floor<hours>(record.time));
    tally_.add(Loss{time, imported(record.context), cause, weight, requests});
  };
  for (const auto& sample : profile.records.samples) {
    lose(sample, LossCause::kStoreFailed, sample.weight, 0);
  }
  for (const auto& total : profile.records.requestTotals) {
    lose(total, LossCause::kStoreFailed, {}, total.stats.count);
  }
  for (const auto& loss : profile.records.losses) {
    lose(loss, loss.cause, loss.weight, loss.requests);
  }
}

// The first values of a position arrive before it is known to have many.
void OpenSegment::move(const StoredContexts::Moves& moves) {
  const auto moved = [&](auto record) {
    const auto found = moves.find(record.context);
    record.context = found != moves.end() ? found->second : record.context;
    return record;
  };
  const auto addAgain = [&](const auto& list) {
    for (const auto& record : list) {
      tally_.add(moved(record));
    }
  };
  const Records records = tally_.take();
  addAgain(records.samples);
  addAgain(records.losses);
  addAgain(records.requestTotals);
  std::ranges::transform(nativeSamples_, nativeSamples_.begin(), moved);
  for (auto& [request, sent] : picker_.withdraw([&](ContextId id) { return moves.contains(id); })) {
    offer({moved(std::move(request)), sent});
  }
}

OpenSegment::Sealed OpenSegment::seal(Second now) {
  if (const auto moves = contexts_.endSegment(now); !moves.empty()) {
    move(moves);
  }
  lastSeal_ = now;
  auto records = tally_.take();
  records.requests = takeRequests(now);
  bytesAtSeal_ = interner_.bytes();
  for (const Sample& sample : std::exchange(nativeSamples_, {})) {
    records.samples.push_back(sample);
  }
  // A large application's stacks are nearly all new, and the next segment has as many again.
  Profile profile =
      records.empty()
          ? Profile{}
          : extract(interner_.dictionary(), std::move(records),
                    std::min<std::size_t>(framesOfLastSegment_ + framesOfLastSegment_ / 8,
                                          interner_.dictionary().stacks.size()));
  framesOfLastSegment_ = profile.dictionary.stacks.size();
  return {std::move(profile), std::exchange(places_, {})};
}

void OpenSegment::sweep(const ImportUsed& importUsed) {
  const auto old = interner_.take();
  Importer importer(old, interner_);
  importUsed(importer);
  bytesAtSeal_ = interner_.bytes();
  stackBytesAfterSweep_ = interner_.stackBytes();
  nameBytesAfterSweep_ = bytesAtSeal_ - stackBytesAfterSweep_;
}

void OpenSegment::sweepIfGrown(const ImportUsed& importUsed) {
  const auto hasGrown = [](std::size_t bytes, std::size_t since) {
    constexpr std::size_t kSlack = std::size_t{4} << 20;
    return bytes > since + since / 2 + kSlack;
  };
  if (hasGrown(interner_.bytes() - interner_.stackBytes(), nameBytesAfterSweep_)) {
    sweep(importUsed);
  } else if (hasGrown(interner_.stackBytes(), stackBytesAfterSweep_)) {
    const auto old = interner_.takeStacks();
    Importer importer(old, interner_);
    importUsed(importer);
    bytesAtSeal_ = interner_.bytes();
    stackBytesAfterSweep_ = interner_.stackBytes();
  }
}

}  // namespace hotframe
