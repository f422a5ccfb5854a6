#include "daemon/clickhouse/writer.h"

#include <fmt/core.h>

#include "daemon/clickhouse/commit_rows.h"
#include "daemon/clickhouse/push_queue.h"
#include "daemon/net/unavailable.h"
#include "daemon/store/codec/segment.h"
#include "daemon/text/timestamp.h"

namespace hotframe::clickhouse {
namespace {

// Of compressed segments.
constexpr std::size_t kMaxWaitingBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxTakenBytes = std::size_t{16} << 20;
// A job weighs this much more for each segment, so that the number of those is bounded too.
constexpr std::size_t kSegmentOverhead = 1024;

constexpr std::size_t kMaxCommitsAtOnce = 6;
constexpr int kMaxAttempts = 8;

}  // namespace

Writer::Writer(Shard& shard, Pace pace, RequestRoom& room,
               std::function<std::vector<std::string>()> cursors)
    : shard_(shard),
      pace_(pace),
      room_(room),
      cursors_(std::move(cursors)),
      spareNames_(kMaxCommitsAtOnce) {
  threads_.resize(kMaxCommitsAtOnce);
  for (auto& thread : threads_) {
    thread = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }
}

std::size_t Writer::store(Delivery delivery, Haste haste) {
  const auto job = std::make_shared<Job>(Job{std::move(delivery)});
  for (const auto& segment : job->segments) {
    job->bytes += segment.blob.size() + kSegmentOverhead;
  }
  const auto behind = [&] {
    return UnavailableError(fmt::format("ClickHouse at {} does not keep up: try again shortly",
                                        shard_.unverified().name()));
  };
  auto outcome = job->outcome.get_future();
  std::unique_lock lock(mutex_);
  if (waitingBytes_ > kMaxWaitingBytes) {
    throw behind();
  }
  waitingBytes_ += job->bytes;
  waiting_.push_back(job);
  if (haste == Haste::kSoon) {
    nextStart_ = lastStart_ + pace_.interval / 5;
    changed_.notify_all();
  } else {
    changed_.notify_one();
  }
  lock.unlock();

  if (outcome.wait_for(pace_.patience) != std::future_status::ready) {
    lock.lock();
    waitingBytes_ -= std::erase(waiting_, job) * job->bytes;
    throw behind();
  }
  return outcome.get();
}

void Writer::run(const std::stop_token& stop) {
  const auto muchWaits = [this] { return waitingBytes_ >= kMaxTakenBytes; };
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
    const auto now = std::chrono::steady_clock::now();
    if (const auto start = nextStart_; now < start && !muchWaits() && !stop.stop_requested()) {
      changed_.wait_until(lock, stop, start, [&] { return muchWaits() || nextStart_ < start; });
      continue;
    }
    lastStart_ = now;
    nextStart_ = now + pace_.interval;
    auto jobs = takeJobs();
    auto names = std::move(spareNames_.back());
    spareNames_.pop_back();
    changed_.notify_all();
    lock.unlock();
    try {
      while (!jobs.empty()) {
        write(jobs, names);
      }
    } catch (const std::exception& error) {
      names = {};
      for (const auto& job : jobs) {
        job->outcome.set_exception(std::make_exception_ptr(UnavailableError(error.what())));
      }
    }
    lock.lock();
    spareNames_.push_back(std::move(names));
  }
}

Writer::Jobs Writer::takeJobs() {
  Jobs jobs;
  for (std::size_t bytes = 0; !waiting_.empty() && bytes < kMaxTakenBytes; waiting_.pop_front()) {
    jobs.push_back(waiting_.front());
    bytes += jobs.back()->bytes;
    waitingBytes_ -= jobs.back()->bytes;
  }
  return jobs;
}

// Makes one commit, and answers and removes the jobs that are then done.
void Writer::write(Jobs& jobs, StoredNames& names) {
  auto& server = shard_.server();
  for (int attempt = 1; !tryCommit(server, jobs, names); ++attempt) {
    if (attempt == kMaxAttempts) {
      throw UnavailableError("other central daemons keep storing the same hosts' segments");
    }
  }
  const auto isDone = [](const auto& job) { return job->done == job->segments.size(); };
  TableWriter hosts(server, "hosts");
  for (const auto& job : jobs) {
    for (const auto& record : isDone(job) ? job->hosts : std::vector<HostRecord>()) {
      // Of a host's reports, the one with the latest contact stands, and of those the last saved.
      const Time now = std::chrono::system_clock::now();
      const auto saved =
          record.lastContact + std::clamp(now - record.lastContact, {}, Duration(999'999'999));
      hosts.add(epochOf(record.lastContact) / kEpochsInDay, record.host, record.lastContact,
                Time(saved), record.details);
    }
  }
  hosts.flush();
  for (const auto& job : jobs) {
    if (isDone(job)) {
      job->outcome.set_value(job->fresh);
    }
  }
  std::erase_if(jobs, isDone);
}

// The rows of an attempt that is refused never count, and go with their partition.
bool Writer::tryCommit(Server& server, const Jobs& jobs, StoredNames& names) {
  Sequences stored;
  for (const auto& job : jobs) {
    for (const auto& segment : job->segments) {
      stored.try_emplace(segment.origin);
    }
  }
  if (stored.empty()) {
    return true;
  }
  const auto head = readHead(server);
  readSequences(server, head, stored);

  CommitRows rows(server, head.epoch, names);
  Sequences added;
  std::vector<std::string_view> blobs;
  std::vector<RequestRoom::Claim> claims;
  std::vector<std::pair<std::size_t, std::size_t>> progress;
  for (const auto& job : jobs) {
    auto& [done, fresh] = progress.emplace_back(job->done, job->fresh);
    for (; done < job->segments.size() && !rows.isFull(); ++done) {
      const auto& segment = job->segments[done];
      if (auto& last = stored[segment.origin]; segment.sequence > last) {
        added[segment.origin] = last = segment.sequence;
        auto profile = decodeSegment(segment.blob).profile;
        claims.push_back(room_.claim(profile, currentSecond()));
        rows.add(std::move(profile), claims.back().fits);
        blobs.emplace_back(segment.blob);
        ++fresh;
      }
    }
  }
  if (!added.empty()) {
    const auto& commit = rows.finish();
    enqueue(server, commit, cursors_(), blobs);
    if (!commitSeconds(server, commit, head, added)) {
      return false;
    }
  }
  for (const auto& claim : claims) {
    room_.settle(claim);
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    std::tie(jobs[i]->done, jobs[i]->fresh) = progress[i];
  }
  return true;
}

}  // namespace hotframe::clickhouse
