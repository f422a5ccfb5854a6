// The journal as the queue of each destination. A segment stays until it is compacted and no cursor
// has it queued. One that is not to be read here has an empty period.
#include <algorithm>

#include "daemon/store/codec/segment.h"
#include "daemon/store/journal/journal.h"

namespace hotframe {
namespace {

std::vector<Position> positionsIn(Sql&& row) {
  std::vector<Position> positions;
  while (row.executeStep()) {
    positions.push_back(row.number(0));
  }
  return positions;
}

}  // namespace

void Journal::setQueueing(const std::string& cursor, bool on) {
  {
    // A daemon must be able to start on a full disk.
    const std::lock_guard guard(writing_);
    if (on == queueing_.contains(cursor)) {
      return;
    }
  }
  transact([&] { saveCursor(cursor, on); });
  const std::lock_guard guard(writing_);
  if (on) {
    queueing_.insert(cursor);
  } else {
    queueing_.erase(cursor);
  }
}

void Journal::saveCursor(const std::string& cursor, bool queueing) {
  write("INSERT INTO cursors VALUES (?1, ?2, 0, 0) ON CONFLICT DO UPDATE SET queueing = ?2", cursor,
        queueing);
}

void Journal::enqueueLast(const UserShares& shares) {
  write("INSERT INTO queued SELECT name, ? FROM cursors WHERE queueing", last_);
  for (const auto& [user, bytes] : shares) {
    write("INSERT INTO shares VALUES (?, ?, ?)", last_, user, bytes);
  }
}

Unsent Journal::offer(const std::string& cursor, std::size_t maxBytes) {
  Unsent unsent;
  transact([&] {
    const auto offered = scalar(*writer_, "SELECT offered FROM cursors WHERE name = ?", cursor);
    const auto last = headOf(cursor) <= offered ? offered : last_;
    Sql row(
        *writer_,
        "SELECT queued.position, bytes, segment FROM queued CROSS JOIN segments USING (position) "
        "WHERE cursor = ? AND queued.position <= ? ORDER BY queued.position",
        cursor, last);
    for (std::size_t bytes = 0; row.executeStep();) {
      bytes += row.number(1);
      if (bytes > maxBytes && !unsent.segments.empty()) {
        break;
      }
      unsent.segments.push_back(row.bytes(2));
      unsent.through = row.number(0);
    }
    write("UPDATE cursors SET offered = ?1 WHERE name = ?2 AND offered < ?1", unsent.through,
          cursor);
  });
  return unsent;
}

Position Journal::headOf(const std::string& cursor) const {
  return scalar(*writer_, "SELECT coalesce(min(position), ?) FROM queued WHERE cursor = ?",
                last_ + 1, cursor);
}

void Journal::acknowledge(const std::string& cursor, Position through) {
  transact([&] {
    const auto head = headOf(cursor);
    write("DELETE FROM queued WHERE cursor = ? AND position <= ?", cursor, through);
    removeFinished(head, through);
  });
}

void Journal::abandon(const std::string& cursor, Position through) {
  transact([&] {
    replaceByLosses(cursor, positionsIn({*writer_,
                                         "SELECT position FROM queued WHERE cursor = ? AND "
                                         "position <= ?",
                                         cursor, through}));
  });
}

Backlog Journal::backlog(const std::string& cursor) const {
  const auto reader = snapshot();
  Sql row(reader,
          "SELECT count(*), total(bytes), min(stored) FROM queued "
          "CROSS JOIN segments INDEXED BY segment_sizes USING (position) WHERE cursor = ?",
          cursor);
  row.executeStep();
  return {static_cast<std::uint64_t>(row.number(0)), static_cast<std::uint64_t>(row.number(1)),
          row.isColumnNull(2) ? std::nullopt : std::optional(row.second(2))};
}

void Journal::removeFinished(Position first, Position last) {
  const std::string unqueued =
      " AS it WHERE position BETWEEN ? AND ? AND NOT EXISTS (SELECT 1 FROM cursors CROSS JOIN "
      "queued ON cursor = name AND queued.position = it.position)";
  Sql(*writer_, "DELETE FROM shares" + unqueued, first, last).exec();
  Sql(*writer_, "DELETE FROM segments" + unqueued, first,
      std::min(last, scalar(*writer_, "SELECT compacted FROM state")))
      .exec();
}

std::optional<Segment> Journal::segmentAt(Position position) const {
  Sql row(*writer_, "SELECT segment FROM segments WHERE position = ?", position);
  try {
    return decodeSegment(row.executeStep() ? row.bytes(0) : "");
  } catch (const DamagedError&) {
    return std::nullopt;
  }
}

void Journal::countDropped(const std::optional<Segment>& segment) {
  const bool onlyLosses = segment && segment->profile.records.samples.empty() &&
                          segment->profile.records.requestTotals.empty();
  counters_.unsentSegmentsDropped += onlyLosses ? 0 : 1;
}

// The losses are for the destination alone: here the samples were stored, and may still be. They
// take in the cursor's last losses unless those were offered, so an outage leaves one such segment.
void Journal::replaceByLosses(const std::string& cursor, std::vector<Position> positions) {
  positions.push_back(
      scalar(*writer_, "SELECT losses FROM cursors WHERE name = ? AND losses > offered", cursor));
  UnsentLosses losses;
  Sql dequeue(*writer_, "DELETE FROM queued WHERE cursor = ? AND position = ?");
  for (const auto position : positions) {
    if (dequeue.with(cursor, position).exec() > 0) {
      const auto segment = segmentAt(position);
      countDropped(segment);
      if (segment) {
        losses.add(segment->profile);
      }
      removeFinished(position, position);
    }
  }
  if (const auto profile = losses.take(); !profile.records.empty()) {
    insert(encodeSegment(origin_, last_ + 1, profile), Period{}, false, true);
    write("INSERT INTO queued VALUES (?, ?)", cursor, last_);
    write("UPDATE cursors SET losses = ? WHERE name = ?", last_, cursor);
  }
}

// A segment that was offered may have arrived. Its losses keep its identity, so a destination that
// has the samples ignores them.
void Journal::giveUp(const std::vector<Position>& positions) {
  std::map<std::string, std::vector<Position>> unoffered;
  for (Sql row(*writer_, "SELECT name, offered FROM cursors"); row.executeStep();) {
    std::ranges::copy_if(positions, std::back_inserter(unoffered[row.bytes(0)]),
                         [&](Position position) { return position > row.number(1); });
  }
  for (const auto& [cursor, own] : unoffered) {
    if (!own.empty()) {
      replaceByLosses(cursor, own);
    }
  }
  for (const auto position : positions) {
    removeFinished(position, position);
    if (scalar(*writer_, "SELECT first_second <= last_second FROM segments WHERE position = ?",
               position) == 0) {
      continue;
    }
    auto segment = segmentAt(position);
    countDropped(segment);
    if (segment) {
      UnsentLosses losses;
      losses.add(segment->profile);
      segment->profile = losses.take();
    }
    rewrite(position, segment);
    write("UPDATE segments SET first_second = ?, last_second = ? WHERE position = ?",
          Period{}.first, Period{}.last, position);
    write("DELETE FROM shares WHERE position = ?", position);
  }
}

void Journal::rewrite(Position position, const std::optional<Segment>& segment) {
  if (segment) {
    const auto blob = encodeSegment(*segment);
    write("UPDATE segments SET bytes = ?, segment = ? WHERE position = ?", blob.size(), blob,
          position);
  } else {
    write("DELETE FROM queued WHERE cursor IN (SELECT name FROM cursors) AND position = ?",
          position);
    removeFinished(position, position);
  }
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
      giveUp(positionsIn({*writer_, "SELECT position FROM segments WHERE position <= ?", through}));
    });
    fresh_.forget(through);
  }
  return through != 0;
}

bool Journal::shedBriefRequests(Second horizon, std::uint64_t maxBytes) {
  std::vector<Position> positions;
  {
    const auto reader = snapshot();
    Sql row(reader,
            "SELECT position, min(stored, last_second), bytes FROM segments WHERE position > ? AND "
            "position <= (SELECT compacted FROM state) ORDER BY position",
            shedThrough_);
    for (std::uint64_t read = 0; read < maxBytes && row.executeStep() && row.second(1) < horizon;
         read += row.number(2)) {
      positions.push_back(row.number(0));
    }
  }
  if (positions.empty()) {
    return false;
  }
  transact([&] {
    for (const auto position : positions) {
      auto segment = segmentAt(position);
      if (!segment ||
          std::erase_if(segment->profile.records.requests, std::mem_fn(&Request::isBrief)) == 0) {
        continue;
      }
      Profile& profile = segment->profile;
      profile = extract(profile.dictionary, std::move(profile.records));
      rewrite(position, segment);
      const auto bytes =
          scalar(*writer_, "SELECT bytes FROM segments WHERE position = ?", position);
      auto shares = sharesOf(profile, bytes);
      shares[""] = bytes;  // what another host has sent is nobody's
      for (const auto& [user, share] : shares) {
        write("UPDATE shares SET bytes = min(bytes, ?) WHERE position = ? AND user = ?", share,
              position, user);
      }
    }
  });
  shedThrough_ = positions.back();
  return true;
}

bool Journal::dropFromLargestShare(std::uint64_t maxBytes) {
  std::string user;
  std::vector<Position> positions;
  {
    const auto reader = snapshot();
    Sql largest(
        reader,
        "SELECT user, count(*) OVER () FROM shares GROUP BY user ORDER BY total(bytes) DESC");
    if (!largest.executeStep() || largest.number(1) < 2) {
      return false;
    }
    user = largest.bytes(0);
    Sql row(reader,
            "SELECT position, shares.bytes, segments.bytes FROM shares "
            "CROSS JOIN segments USING (position) "
            "WHERE user = ? AND position <= (SELECT compacted FROM state) ORDER BY position",
            user);
    // Whole segments are read and written again while ingest waits.
    constexpr std::uint64_t kMaxRewritten = 2'000'000;
    for (std::uint64_t freed = 0, read = 0;
         freed < maxBytes && read < kMaxRewritten && row.executeStep();
         freed += row.number(1), read += row.number(2)) {
      positions.push_back(row.number(0));
    }
  }
  transact([&] {
    std::vector<Position> unshared;
    for (const auto position : positions) {
      if (scalar(*writer_, "SELECT count(*) FROM shares WHERE position = ?", position) < 2) {
        unshared.push_back(position);
        continue;
      }
      auto segment = segmentAt(position);
      countDropped(segment);
      if (segment) {
        segment->profile = withoutUser(std::move(segment->profile), user);
      }
      rewrite(position, segment);
      write("DELETE FROM shares WHERE position = ? AND user = ?", position, user);
    }
    giveUp(unshared);
  });
  return !positions.empty();
}

// The losses that are all that is left of a queue which was never taken up again.
void Journal::forgetIdleQueues(Second horizon) {
  const auto heads =
      positionsIn({*writer_,
                   "SELECT position FROM cursors CROSS JOIN segments "
                   "ON position IN (SELECT position FROM queued WHERE cursor = name ORDER BY "
                   "position LIMIT 100) "
                   "WHERE NOT queueing AND first_second > last_second AND stored < ?",
                   horizon});
  for (const auto position : heads) {
    write(
        "DELETE FROM queued WHERE cursor IN (SELECT name FROM cursors WHERE NOT queueing) "
        "AND position = ?",
        position);
    removeFinished(position, position);
  }
}

}  // namespace hotframe
