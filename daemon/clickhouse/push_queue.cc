#include "daemon/clickhouse/push_queue.h"

#include <fmt/format.h>

#include "daemon/clickhouse/sql.h"
#include "daemon/clickhouse/table_writer.h"
#include "daemon/text/timestamp.h"

namespace hotframe::clickhouse {
namespace {

// SQL for the commits that the cursor has not passed. One may come twice.
std::string commitsBeyond(Server& server, const std::string& cursor) {
  const auto passed =
      server.select("SELECT max(through) FROM cursors WHERE name = " + literal(cursor))
          .get<std::uint64_t>();
  return fmt::format(
      "SELECT commit_id, through FROM commits WHERE level = 0 AND through > {0} UNION ALL "
      "SELECT commit_id, through FROM queued_commits WHERE through > {0}",
      passed);
}

std::string rowsWaitingFor(Server& server, const std::string& cursor) {
  return fmt::format("FROM queued WHERE cursor = {} AND commit_id IN (SELECT commit_id FROM ({}))",
                     literal(cursor), commitsBeyond(server, cursor));
}

}  // namespace

PushQueue::PushQueue(std::deque<Shard>& shards, std::string cursor, std::string holder, Pace pace)
    : shards_(shards),
      cursor_(std::move(cursor)),
      holder_(std::move(holder)),
      lease_(pace.lease),
      turns_(shards.size()) {}

void PushQueue::setQueueing(bool on) {
  queueing_ = on;
  if (!on) {
    keepers_.clear();
    for (auto& turn : turns_) {
      turn.term = 0;
    }
  }
  while (on && keepers_.size() < shards_.size()) {
    keepers_.emplace_back(
        [this, shard = keepers_.size()](const std::stop_token& stop) { keepLease(shard, stop); });
  }
}

// The lease is kept also while the receiver is down, or each daemon in turn would take the same
// segments, and all would send them when it is back.
void PushQueue::keepLease(std::size_t shard, const std::stop_token& stop) {
  std::mutex mutex;
  for (std::unique_lock lock(mutex); !stop.stop_requested();) {
    try {
      turns_[shard].term = takeLease(shards_[shard].server());
    } catch (const std::exception&) {
      // The maintainer reports the outage.
    }
    std::condition_variable_any().wait_for(lock, stop, Timeout(lease_) / 5, [] { return false; });
  }
}

std::uint64_t PushQueue::takeLease(Server& server) const {
  const auto latest = fmt::format(
      "(SELECT max(serial) AS last_serial, max(term) AS last_term, argMax(holder, serial) = {} AS "
      "is_own, argMax(renewed, serial) AS last_renewed FROM leases WHERE name = {})",
      literal(holder_), literal(cursor_));
  server.executeLocked(
      "lease",
      fmt::format("INSERT INTO leases SELECT {}, last_serial + 1, last_term + (NOT is_own), {}, "
                  "now() FROM {} WHERE is_own OR abs(toInt64(now()) - toInt64(last_renewed)) > {}",
                  literal(cursor_), literal(holder_), latest, lease_.count()),
      kBrief, kBrief);
  return server.select("SELECT last_term * is_own FROM " + latest).get<std::uint64_t>();
}

// The shards take turns, and one that fails holds up no other.
Unsent PushQueue::offer(std::size_t maxBytes) {
  std::exception_ptr failure;
  for (std::size_t tried = 0; tried < shards_.size(); ++tried) {
    offeredShard_ = (offeredShard_ + 1) % shards_.size();
    offeredTerm_ = turns_[offeredShard_].term;
    try {
      saveCursor(offeredShard_);
      if (offeredTerm_ == 0) {
        continue;
      }
      if (auto unsent = offerOf(shards_[offeredShard_].server(), maxBytes);
          !unsent.segments.empty()) {
        return unsent;
      }
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  return {};
}

Unsent PushQueue::offerOf(Server& server, std::size_t maxBytes) const {
  Unsent unsent;
  std::vector<std::uint64_t> commits;
  std::uint64_t bytes = 0;
  for (auto rows = server.select(fmt::format(
           "SELECT DISTINCT through, commit_id, bytes FROM ({}) AS beyond ALL INNER JOIN "
           "(SELECT commit_id, bytes FROM queued WHERE cursor = {}) AS wanted USING commit_id "
           "ORDER BY through LIMIT 256",
           commitsBeyond(server, cursor_), literal(cursor_)));
       rows.more();) {
    const auto through = rows.get<std::uint64_t>();
    const auto commit = rows.get<std::uint64_t>();
    if (bytes += rows.get<std::uint64_t>(); bytes > maxBytes && !commits.empty()) {
      break;
    }
    commits.push_back(commit);
    unsent.through = through;
  }
  if (commits.empty()) {
    return unsent;
  }
  for (auto rows = server.select(
           fmt::format("SELECT segment FROM unsent WHERE commit_id IN ({}) ORDER BY epoch, "
                       "commit_id, piece",
                       fmt::join(commits, ", ")),
           6 * kBrief);
       rows.more();) {
    rows.read(unsent.segments.emplace_back());
  }
  return unsent;
}

void PushQueue::acknowledge(std::uint64_t through) {
  turns_[offeredShard_].unsaved = through;
  try {
    saveCursor(offeredShard_);
  } catch (const std::runtime_error&) {
    // The other shards' segments must not wait for it.
  }
}

void PushQueue::saveCursor(std::size_t shard) {
  if (auto& through = turns_[shard].unsaved; through != 0) {
    RowWriter row;
    row.put(cursor_, through);
    shards_[shard].server().insert("cursors", row.take());
    through = 0;
  }
}

Backlog PushQueue::backlog() const {
  Backlog backlog;
  for (std::size_t shard = 0; queueing_ && shard < shards_.size(); ++shard) {
    try {
      auto& server = shards_[shard].server();
      auto row = server.select("SELECT sum(segments), sum(bytes), min(stored) " +
                               rowsWaitingFor(server, cursor_));
      if (const auto segments = row.get<std::uint64_t>(); segments > 0) {
        backlog.segments += segments;
        backlog.bytes += row.get<std::uint64_t>();
        backlog.oldest = std::min(row.get<Second>(), backlog.oldest.value_or(Second::max()));
      }
    } catch (const std::runtime_error&) {
      continue;  // `status` must still answer, and tells of the outage.
    }
  }
  return backlog;
}

void enqueue(Server& server, const Commit& commit, const std::vector<std::string>& cursors,
             const std::vector<std::string_view>& segments) {
  if (cursors.empty()) {
    return;
  }
  TableWriter unsent(server, "unsent");
  std::uint64_t bytes = 0;
  for (std::uint32_t piece = 0; const auto segment : segments) {
    unsent.add(commit.epoch, commit.id, piece++, segment);
    bytes += segment.size();
  }
  unsent.flush();
  TableWriter queued(server, "queued");
  for (const auto& cursor : cursors) {
    queued.add(commit.epoch, commit.id, cursor, std::uint64_t{segments.size()}, bytes,
               currentSecond());
  }
  queued.flush();
}

void copyOrderOfCommits(Server& server, Epoch ended) {
  server.execute(
      fmt::format("INSERT INTO queued_commits SELECT epoch, commit_id, through FROM commits "
                  "WHERE level = 0 AND epoch = {}",
                  ended));
}

std::map<Epoch, std::uint64_t> countUnsent(Server& server) {
  std::map<Epoch, std::uint64_t> counts;
  for (auto cursors = server.select("SELECT DISTINCT cursor FROM queued"); cursors.more();) {
    for (auto rows =
             server.select("SELECT epoch, sum(segments) " +
                           rowsWaitingFor(server, cursors.get<std::string>()) + " GROUP BY epoch");
         rows.more();) {
      auto& count = counts[rows.get<Epoch>()];
      count += rows.get<std::uint64_t>();
    }
  }
  return counts;
}

}  // namespace hotframe::clickhouse
