#include "daemon/store/sqlite/maintenance.h"

#include "daemon/os/log.h"
#include "daemon/store/codec/segment.h"

namespace hotframe {
namespace {

// In one transaction of the journal, for which ingest may have to wait.
constexpr std::uint64_t kMaxDropBytes = 2'000'000;

Second horizonOf(const Schedule& schedule) {
  return schedule.now - std::chrono::ceil<std::chrono::seconds>(schedule.retention.age);
}

// Some segments from the journal, with their records by hour.
class FoldBatch {
 public:
  FoldBatch(Second horizon, RecentRequests& recent, const std::string& ownHost)
      : horizon_(horizon), recent_(recent), ownHost_(ownHost) {}

  void add(const JournalTail::Entry& entry) {
    try {
      const auto& [dictionary, records] = *profiles_.emplace_back(entry.profile());
      bytes_ = memoryOf(*profiles_.back());
      size_ += dictionary.stacks.size() + 10 * dictionary.functions.size();
      if (!records.requests.empty()) {
        recent_.add(*profiles_.back(), entry.segment(), ownHost_);
      }
      const auto timeOf = [](const auto& record) { return record.time; };
      spread(entry.position, records, &Records::samples, timeOf);
      spread(entry.position, records, &Records::losses, timeOf);
      spread(entry.position, records, &Records::requestTotals, timeOf);
      spread(entry.position, records, &Records::speeds, timeOf);
      spread(entry.position, records, &Records::requests, std::mem_fn(&Request::end));
    } catch (const DamagedError& error) {
      logWarning(std::string("a segment in the journal was dropped: ") + error.what());
      for (const auto time : {entry.period.first, entry.period.last}) {
        shares[hourOf(time)].push_back({entry.position});
      }
    }
  }

  bool isFull() const { return size_ > 1'000'000; }

  std::map<Second, std::vector<HourShare>> shares;

 private:
  static bool belongsInHour(const auto& /*record*/) { return true; }
  static bool belongsInHour(const Request& request) { return !request.isBrief(); }

  void spread(Position position, const Records& records, auto list, auto timeOf) {
    size_ += (records.*list).size();
    for (const auto& record : records.*list) {
      if (timeOf(record) >= horizon_ && belongsInHour(record)) {
        auto& own = shares[hourOf(timeOf(record))];
        if (own.empty() || own.back().position != position) {
          own.push_back({position, &profiles_.back()->dictionary, bytes_});
        }
        (own.back().records.*list).push_back(record);
      }
    }
  }

  Second horizon_;
  RecentRequests& recent_;
  const std::string& ownHost_;
  std::vector<std::shared_ptr<const Profile>> profiles_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;  // of the last segment
};

bool mayNeedCompacting(const HourOverview& hour, const Schedule& schedule) {
  const auto& state = hour.state;
  const auto end = state.start + kHour;
  return state.start < schedule.now &&
         (hour.unrolled || hour.finest == kSecond ||
          (hour.hasBulkyDigests && end + kHour <= schedule.now) ||
          (hour.finest == kMinute && !state.trimmed &&
           (state.minutesFrom == end || end <= schedule.now - schedule.retention.minutes)));
}

}  // namespace

std::uint64_t Maintenance::graceOf(const Retention& retention) {
  return std::max(retention.bytes / 4, std::uint64_t{64} << 20);
}

bool Maintenance::step(const Schedule& schedule) {
  bool more = false;
  std::exception_ptr failure;
  for (const auto work : {&Maintenance::tidy, &Maintenance::fold, &Maintenance::dropExpired,
                          &Maintenance::compact, &Maintenance::dropForSize}) {
    try {
      more |= (this->*work)(schedule);
    } catch (const std::exception& error) {
      failure = failure ? failure : std::current_exception();
      if (meansDamage(error)) {
        journal_.markSuspect();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  return more;
}

void Maintenance::change(Second hour, Second now, const std::function<void(HourWriter&)>& edit) {
  constexpr std::size_t kMaxOpen = 4;
  holdings_.forget(hour);
  if (!open_.contains(hour) && open_.size() == kMaxOpen) {
    open_.erase(open_.begin());
  }
  try {
    auto& [writer, used] = open_[hour];
    if (!writer) {
      writer = std::make_unique<HourWriter>(folder_.pathOf(hour), hour);
    }
    used = now;
    edit(*writer);
    folder_.update(writer->overview());
  } catch (const std::exception& error) {
    open_.erase(hour);
    if (meansDamage(error)) {
      folder_.suspect(hour);
    }
    throw std::runtime_error("cannot write " + folder_.pathOf(hour).string() + ": " + error.what());
  }
}

void Maintenance::drop(Second hour) {
  open_.erase(hour);
  holdings_.forget(hour);
  folder_.drop(hour);
}

// Each hour notes how far it has got in the same transaction as the data, and the journal only
// afterwards. So a crash in between repeats nothing and loses nothing.
bool Maintenance::fold(const Schedule& schedule) {
  FoldBatch batch(horizonOf(schedule), recent_, ownHost_);
  folds_ = behind_ = false;
  std::optional<Position> through;
  {
    const auto tail = journal_.tail();
    through = tail.end();
    tail.read(Second::min(), Second::max(), [&](const JournalTail::Entry& entry) {
      batch.add(entry);
      through = batch.isFull() ? entry.position : through;
      return !batch.isFull();
    });
  }
  // The hours matter more, so they go ahead without it.
  std::exception_ptr failure;
  try {
    recent_.save(schedule.now, schedule.retention);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  journal_.backUpOrigins();
  // A host that has its least share of every hour has an eighth of the store.
  const std::uint64_t hours = schedule.retention.age / kHour + 1;
  const Sharing sharing{ownHost_, schedule.retention.bytes / 8 / hours};
  for (auto& share : batch.shares) {
    change(share.first, schedule.now,
           [&](HourWriter& hour) { hour.fold(std::move(share.second), sharing, schedule.now); });
  }
  if (through) {
    journal_.markCompacted(*through);
  }
  folds_ = true;
  behind_ = batch.isFull();
  if (failure) {
    std::rethrow_exception(failure);
  }
  return behind_;
}

bool Maintenance::compact(const Schedule& schedule) {
  // What waits in the journal slows every query down, and what waits here hardly does.
  if (behind_ && std::chrono::abs(schedule.now - compacted_) < schedule.patience) {
    return true;
  }
  compacted_ = schedule.now;
  const auto contents = folder_.contents();
  // The newest first, since most questions are about it.
  for (auto at = contents->hours.end(); at != contents->hours.begin();) {
    const auto hour = (--at)->first;
    const auto rested = rested_.find(hour);
    if (!mayNeedCompacting(at->second, schedule) ||
        (rested != rested_.end() &&
         std::chrono::abs(schedule.now - rested->second) < schedule.patience)) {
      continue;
    }
    rested_[hour] = schedule.now;
    std::size_t made = 0;
    change(hour, schedule.now, [&](HourWriter& writer) {
      made = writer.rollUp(schedule);
      if (made == 0) {
        writer.coarsen(schedule);
      }
    });
    if (made > 0) {
      rested_.erase(hour);
      compactions_ += made;
      return true;
    }
  }
  return false;
}

bool Maintenance::dropExpired(const Schedule& schedule) {
  const auto horizon = horizonOf(schedule);
  const auto contents = folder_.contents();
  for (const auto& file : contents->setAside) {
    if (file.hour + kHour <= horizon) {
      folder_.drop(file);
    }
  }
  for (const auto& [hour, overview] : contents->hours) {
    if (hour < horizon && overview.period.last < horizon) {
      drop(hour);
    } else if (hour < horizon && overview.state.minutesFrom == hour &&
               minuteOf(overview.period.first) + kMinute <= horizon) {
      change(hour, schedule.now, [&](HourWriter& writer) { writer.dropMinutesBefore(horizon); });
    }
  }
  const bool hasShed = journal_.shedBriefRequests(
      secondOf(schedule.now - schedule.retention.seconds), kMaxDropBytes);
  return journal_.dropSome(horizon, kMaxDropBytes) || hasShed;
}

bool Maintenance::dropForSize(const Schedule& schedule) {
  const auto contents = folder_.contents();
  const auto bytes = contents->bytes() + journal_.bytes() + recent_.bytes();
  const auto limit = schedule.retention.bytes;
  if (bytes <= limit) {
    return false;
  }
  // Whose the newest segments are is known once they are folded. Until then nobody pays for them.
  const auto waiting = folds_ ? journal_.uncompactedBytes() : 0;
  if (waiting > 0 && waiting <= graceOf(schedule.retention) &&
      bytes - std::min(bytes, waiting + waiting / 16) <= limit) {
    return false;
  }
  // Briefly held requests in the queue go before anything that was to last. The recent ones may
  // have as much room there as they have for queries.
  const bool queueIsSmall = journal_.bytes() <= limit / RecentRequests::kSizePerSegments;
  if (journal_.shedBriefRequests(
          queueIsSmall ? secondOf(schedule.now - schedule.retention.seconds) : Second::max(),
          kMaxDropBytes)) {
    return true;
  }
  const auto excess = bytes - limit;
  const auto& hours = contents->hours;
  // Data from a clock that is far ahead would otherwise outlast all that is real.
  if (!hours.empty() && hours.rbegin()->first > schedule.now + std::chrono::days(1)) {
    drop(hours.rbegin()->first);
    return true;
  }
  const auto queued = journal_.oldest().value_or(Second::max());
  const auto compacted = hours.empty() ? Second::max() : hours.begin()->second.period.first;
  if (!contents->setAside.empty() &&
      contents->setAside.front().hour <= std::min(queued, compacted)) {
    folder_.drop(contents->setAside.front());
    return true;
  }
  // Once the history from before an outage is gone, the larger of the queue and the hours pays.
  const bool queueIsLarger = bytes - recent_.bytes() > 2 * contents->bytes();
  if (queueIsLarger && (hours.empty() || queued < hours.begin()->first + kHour) &&
      journal_.dropFromLargestShare(excess)) {
    return true;
  }
  const auto eviction = holdings_.nextEviction();
  if (hours.empty() || (queued < compacted && !hours.begin()->second.period.empty() &&
                        (queueIsLarger || !eviction))) {
    return journal_.dropSome(compacted, std::min(excess, kMaxDropBytes));
  }
  if (eviction) {
    change(eviction->hour, schedule.now,
           [&](HourWriter& writer) { writer.evict(eviction->user, schedule.now); });
    return true;
  }
  const auto& [hour, overview] = *hours.begin();
  if (overview.bytes <= excess || overview.state.minutesFrom != hour || overview.period.empty() ||
      minuteOf(overview.period.first) == minuteOf(overview.period.last)) {
    drop(hour);
  } else {
    change(hour, schedule.now, [](HourWriter& writer) { writer.dropFirstMinute(); });
  }
  return true;
}

bool Maintenance::tidy(const Schedule& schedule) {
  if (journal_.suspect()) {
    journal_.repair();
    folder_.findSetAside();
  }
  for (const auto hour : folder_.takeSuspects()) {
    open_.erase(hour);
    holdings_.forget(hour);
    folder_.examine(hour);
  }
  if (std::chrono::abs(schedule.now - tidied_) >= kMinute) {
    tidied_ = schedule.now;
    rested_.clear();
    std::erase_if(open_, [&](const auto& open) { return open.second.used < tidied_ - kMinute; });
    folder_.findSetAside();
    journal_.forgetExpired(horizonOf(schedule));
  }
  return false;
}

}  // namespace hotframe
