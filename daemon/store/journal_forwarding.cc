// The journal as the queue of a host, and as the inbox of a central store.
#include "daemon/net/unavailable.h"
#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"
#include "daemon/store/journal.h"
#include "daemon/store/segment.h"

namespace hotframe {
namespace {

// The time and the requests of segments that will not be sent, by service, host and hour.
class UnsentLosses {
 public:
  void add(const Profile& profile) {
    forEachAsLoss(profile.records, LossCause::kNotForwarded, [&](Loss loss) {
      const auto& context = profile.dictionary.contexts[loss.context];
      loss.time = std::chrono::floor<std::chrono::hours>(loss.time);
      loss.context = names_.intern(
          Context{context.service, "", {{"host", std::string(context.label("host"))}}});
      tally_.add(loss);
    });
  }

  // These come round again for as long as the outage lasts, so old hours become one.
  Profile take() {
    constexpr std::chrono::days kByHour{14};
    Profile all{names_.take(), tally_.take()};
    const auto last = all.period().last;
    for (auto loss : all.records.losses) {
      loss.time = std::max(loss.time, last - kByHour);
      tally_.add(loss);
    }
    return {std::move(all.dictionary), tally_.take()};
  }

 private:
  Interner names_;
  Tally tally_;
};

}  // namespace

void Journal::setForwarding(bool on) {
  {
    // A daemon must be able to start on a full disk.
    const std::lock_guard guard(writing_);
    if (on == forwarding_) {
      return;
    }
  }
  transact([&] { write("UPDATE state SET forwarding = ?", on); });
  const std::lock_guard guard(writing_);
  forwarding_ = on;
}

Unsent Journal::unsent(std::size_t maxBytes) const {
  const auto reader = snapshot();
  Sql row(reader,
          "SELECT position, segment FROM segments "
          "WHERE position > (SELECT forwarded FROM state) AND stored <> ? ORDER BY position",
          kNotQueued);
  Unsent unsent;
  for (std::size_t bytes = 0; row.executeStep();) {
    auto segment = row.bytes(1);
    bytes += segment.size();
    if (bytes > maxBytes && !unsent.segments.empty()) {
      break;
    }
    unsent.segments.push_back(std::move(segment));
    unsent.through = row.number(0);
  }
  return unsent;
}

void Journal::acknowledge(Position through) {
  transact([&] {
    write("UPDATE state SET forwarded = max(forwarded, min(last, ?))", through);
    removeFinished();
  });
}

// The losses are for the central store alone: here the samples were stored, and may still be.
// Their period is left empty, so that neither queries nor compaction read them.
void Journal::giveUp(Position through) {
  UnsentLosses losses;
  Sql row(*writer_,
          "SELECT segment FROM segments "
          "WHERE position > (SELECT forwarded FROM state) AND position <= ? AND stored <> ?",
          through, kNotQueued);
  while (row.executeStep()) {
    try {
      const auto profile = decodeSegment(row.bytes(0)).profile;
      losses.add(profile);
      counters_.unsentSegmentsDropped +=
          profile.records.samples.empty() && profile.records.requestTotals.empty() ? 0 : 1;
    } catch (const DamagedError&) {
      ++counters_.unsentSegmentsDropped;
    }
  }
  write("UPDATE state SET forwarded = max(forwarded, min(last, ?))", through);
  if (const auto profile = losses.take(); !profile.records.empty()) {
    insert(encodeSegment(origin_, last_ + 1, profile), Period{}, false, true);
  }
  removeFinished();
}

void Journal::abandon(Position through) {
  transact([&] { giveUp(through); });
}

std::optional<Second> Journal::oldest() const {
  const auto reader = snapshot();
  Sql row(reader,
          "SELECT min(stored, last_second) FROM segments WHERE first_second <= last_second "
          "ORDER BY position LIMIT 1");
  return row.executeStep() ? std::optional(row.second(0)) : std::nullopt;
}

bool Journal::dropSome(Second horizon, std::uint64_t maxBytes) {
  Position through = 0;
  {
    const auto reader = snapshot();
    Sql row(reader,
            "SELECT position, min(stored, last_second), bytes, first_second <= last_second "
            "FROM segments ORDER BY position");
    for (std::uint64_t bytes = 0; bytes < maxBytes && row.executeStep() && row.second(1) < horizon;
         bytes += row.number(3) != 0 ? row.number(2) : 0) {
      through = row.number(3) != 0 ? row.number(0) : through;
    }
  }
  if (through != 0) {
    transact([&] {
      write("UPDATE state SET compacted = max(compacted, ?)", through);
      giveUp(through);
    });
    fresh_.forget(through);
  }
  return through != 0;
}

Backlog Journal::backlog() const {
  const auto reader = snapshot();
  Sql row(reader,
          "SELECT count(*), total(bytes), min(stored) FROM segments INDEXED BY segment_sizes "
          "WHERE position > (SELECT forwarded FROM state) AND stored <> ?",
          kNotQueued);
  row.executeStep();
  return {static_cast<std::uint64_t>(row.number(0)), static_cast<std::uint64_t>(row.number(1)),
          row.isColumnNull(2) ? std::nullopt : std::optional(row.second(2))};
}

std::size_t Journal::receive(const HostRecord& from, const std::vector<CheckedSegment>& segments,
                             std::uint64_t maxWaiting) {
  std::vector<std::pair<Position, const CheckedSegment*>> stored;
  transact([&] {
    if (!segments.empty() && waitingHosts_.contains(from.host) &&
        uncompactedBytes(*writer_) > maxWaiting) {
      throw UnavailableError("the central store is behind, so hosts take turns: try again shortly");
    }
    Sql advance(*writer_,
                "INSERT INTO origins VALUES (?1, ?2, ?3) ON CONFLICT DO "
                "UPDATE SET sequence = ?2, updated = ?3 WHERE sequence < ?2");
    for (const auto& segment : segments) {
      if (advance.with(segment.origin, segment.sequence, from.lastContact).exec() > 0) {
        insert(segment.blob, segment.period, segment.hasLosses, forwarding_);
        stored.emplace_back(last_, &segment);
        waitingHosts_[from.host] = last_;
      }
    }
    write("REPLACE INTO hosts VALUES (?, ?, ?)", from.host, from.lastContact, from.details);
    counters_.receivedSegments += stored.size();
    counters_.repeatedSegments += segments.size() - stored.size();
  });
  for (const auto& [position, segment] : stored) {
    if (segment->profile) {
      fresh_.add(position, segment->profile);
    }
  }
  return stored.size();
}

std::vector<HostRecord> Journal::hosts() const {
  const auto reader = snapshot();
  std::vector<HostRecord> hosts;
  Sql row(reader, "SELECT host, last_contact, details FROM hosts ORDER BY host");
  while (row.executeStep()) {
    hosts.push_back({row.bytes(0), row.second(1), row.bytes(2)});
  }
  return hosts;
}

// An origin is remembered for longer, in case its clock is ahead or the retention is raised.
void Journal::forgetExpired(Second horizon) {
  transact([&] {
    // The losses that are all that is left of a queue which was never taken up again.
    write(
        "DELETE FROM segments WHERE position = (SELECT min(position) FROM segments) "
        "AND first_second > last_second AND stored < ? AND NOT (SELECT forwarding FROM state)",
        horizon);
    write("DELETE FROM hosts WHERE last_contact < ?", horizon);
    write("DELETE FROM origins WHERE updated < ?", horizon - std::chrono::days(30));
  });
}

}  // namespace hotframe
