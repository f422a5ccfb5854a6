#include "agent/core/delivery/collector.h"

#include <fcntl.h>

#include <algorithm>

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// A young request is held back for one period more, so a sample leaves the process within 800 ms.
constexpr Nanos kFlushPeriod = 400ms;
// How long an idle process goes on looking for a daemon: enough for a restart.
constexpr Nanos kIdleRetry = 10s;
// Falling asleep and being woken for the next request costs about as much as two flushes of
// nothing.
constexpr Nanos kShortSleep = 2 * kFlushPeriod;
constexpr Nanos kLastSend = 50ms;
constexpr Nanos kExitPatience = 80ms;

}  // namespace

Collector::Collector(Monitor& monitor, Ticker& ticker, const Settings& settings, Hello hello)
    : monitor_(monitor),
      ticker_(ticker),
      hello_(std::move(hello)),
      link_(settings.socket, [this] { unshareRings(); }),
      interval_(settings.interval) {
  configure(settings);
  thread_.emplace("hotframe-send", [this] { run(); });
}

void Collector::configure(const Settings& settings) noexcept {
  configuredInterval_ = settings.interval;
  budgetShare_ = settings.budget.value_or(0);
}

Collector::Status Collector::status() const noexcept {
  return {connected_, connectError_, interval_, sent_};
}

void Collector::tellDaemonSoon() noexcept {
  // Not a plain load: either this sees the Welcome, or the collector then sees the caller's events.
  if (wasWelcomed_.fetch_add(0) != 0) {
    ticker_.wakeCollector();
  }
}

bool Collector::stop() noexcept {
  monitor_.stop();
  return thread_->join(kExitPatience);
}

void Collector::run() noexcept {
  Instant nextFlush = Clock::now();
  for (bool running = true; running;) {
    const Instant start = Clock::now();
    const bool flushDue = start >= nextFlush;
    bool sleep = false;
    try {
      serve(flushDue);
      sleep = flushDue && maySleep(start);
    } catch (const std::exception&) {
      // Out of memory. The dictionaries may be half written, so start afresh.
      link_.close();
    }
    if (sleep) {
      const Instant endOfDoze = start + ring::kLongestDoze;
      running = monitor_.waitForWork(start, endOfDoze);
      const Instant woken = Clock::now();
      expectsWork_ = woken - lastActivity_ < kShortSleep;
      nextFlush = woken >= endOfDoze && anyThreadDozes() ? woken : woken + kFlushPeriod;
    } else {
      nextFlush = flushDue ? start + kFlushPeriod : nextFlush;
      running = monitor_.waitUntil(nextFlush);
    }
  }
  try {
    finish();
  } catch (const std::exception&) {
    // The daemon counts the connection as ended without a goodbye.
  }
  // Without a goodbye, it reads from the rings what is left.
  ending_ = true;
  link_.close();
}

void Collector::serve(bool flushDue) {
  adoptArrivals();
  obeyDaemon();
  if (flushDue) {
    connect();
  }
  adjustInterval();
  refundTimeLimit();
  // The Welcome may come in between, and with it a shorter encoding.
  while (deliver(kFlushPeriod) && link_.connected() && link_.unsent().empty()) {
    obeyDaemon();
  }
  connected_ = link_.connected();
}

void Collector::finish() {
  const Instant deadline = Clock::now() + kLastSend;
  adoptArrivals();
  obeyDaemon();
  connect();
  adjustInterval();
  for (bool more = true; more; more = deliver(0ns)) {
    link_.sendUntil(deadline);
    if (!link_.connected() || !link_.unsent().empty()) {
      return;
    }
  }
  appendGoodbye(link_.unsent());
  link_.sendUntil(deadline);
}

void Collector::adoptArrivals() {
  for (std::shared_ptr<SampledThread>& thread : monitor_.takeArrivals()) {
    feeds_.emplace_back(std::move(thread), hello_.runtime.name);
  }
}

void Collector::connect() {
  if (link_.connected()) {
    return;
  }
  // A watch ends with its connection.
  if (connections_ > 0) {
    watchBoard_.post({});
  }
  connectError_ = link_.connect();
  if (link_.connected()) {
    ++connections_;
    ticker_.watch(link_.socket());
    encoder_.startConnection();
    mappings_.startConnection();
    unsentJitFiles_ = {JitFileKind::kPerfMap, JitFileKind::kJitdump};
    pause_ = {};
    hello_.interval = configuredInterval_;
    hello_.history.sent = encoder_.totalWeight();
    hello_.history.sentRequests = encoder_.totalRequests();
    appendHello(hello_, link_.unsent());
  }
}

void Collector::obeyDaemon() {
  const bool wasConnected = link_.connected();
  for (DaemonMessage& message : link_.receive()) {
    if (auto* welcome = std::get_if<Welcome>(&message)) {
      wasWelcomed_.exchange(1);
      adoptArrivals();
      hello_.history.storeId = std::move(welcome->storeId);
      encoder_.setVersion(link_.connected() ? welcome->version : 1);
    } else if (auto* pause = std::get_if<Pause>(&message)) {
      // What came before it.
      while (deliver(0ns) && link_.connected() && link_.unsent().empty()) {
      }
      pause_ = std::move(*pause);
    } else if (const auto* inspect = std::get_if<Inspect>(&message)) {
      answer(*inspect);
    } else if (auto* watch = std::get_if<Watch>(&message)) {
      watchBoard_.post(std::move(*watch));
    }
  }
  if (wasConnected && !link_.connected()) {
    lastActivity_ = Clock::now();
  }
}

bool Collector::deliver(Nanos holdBack) {
  // Nothing new is encoded until the daemon has taken the last lot, which bounds that buffer.
  sendJitFiles();
  link_.send();
  const bool ready = link_.connected() && link_.unsent().empty();
  for (auto feed = feeds_.begin(); feed != feeds_.end();) {
    const bool left = monitor_.hasLeft(feed->thread());
    if (ready) {
      feed->deliver(encoder_, pause_, left ? 0ns : holdBack);
      shareRing(feed->thread());
    } else {
      feed->shed(encoder_, pause_);
    }
    // Threads may come and go for days without a daemon, so only their losses are kept.
    if (left && !ready && std::next(feed) != feeds_.end()) {
      feed->bequeathLosses(*std::next(feed), pause_);
    }
    if (left && !feed->hasBacklog()) {
      if (ready && feed->thread().memory().head.connection != 0) {
        appendRing(feed->thread().number(), std::nullopt, link_.unsent());
      }
      costOfDepartedThreads_ += feed->thread().ownCost();
      feed = feeds_.erase(feed);
    } else {
      ++feed;
    }
  }
  const bool more = ready && encoder_.isCongested();
  if (ready) {
    encoder_.finishBatch();
    link_.send();
  }
  if (sent_.exchange(encoder_.totalWeight()) != encoder_.totalWeight() ||
      hello_.history.sentRequests != encoder_.totalRequests()) {
    hello_.history.sentRequests = encoder_.totalRequests();
    hello_.history.lastSentAt = readClock(CLOCK_REALTIME);
  }
  return more;
}

void Collector::sendJitFiles() {
  std::erase_if(unsentJitFiles_, [this](JitFileKind kind) {
    const int descriptor = keptJitFile(kind);
    if (descriptor < 0 || !link_.connected()) {
      return false;
    }
    Descriptor copy([&] { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); });
    if (!copy) {
      return false;
    }
    link_.attach(std::move(copy));
    appendJitFile(link_.unsent());
    return true;
  });
}

// A daemon of version 1 would hang up on the descriptor.
void Collector::shareRing(const SampledThread& thread) {
  std::uint32_t& sharedOn = thread.memory().head.connection;
  if (!encoder_.hasVersion2() || sharedOn == connections_ || !thread.memoryFile()) {
    return;
  }
  if (Descriptor copy([&] { return fcntl(thread.memoryFile().get(), F_DUPFD_CLOEXEC, 0); }); copy) {
    sharedOn = connections_;
    link_.attach(std::move(copy));
    appendRing(thread.number(), connections_, link_.unsent());
  }
}

// The daemon must not take the process for dead.
void Collector::unshareRings() noexcept {
  if (!ending_) {
    for (const ThreadFeed& feed : feeds_) {
      feed.thread().memory().head.connection = 0;
    }
  }
}

void Collector::answer(const Inspect& inspect) {
  deliver(0ns);
  if (!link_.connected() || link_.unsent().size() > wire::kMaxMessageBytes) {
    return;
  }
  std::vector<ThreadReport> threads;
  for (ThreadFeed& feed : feeds_) {
    threads.push_back(feed.report());
    if (inspect.objects) {
      threads.back().objects = feed.thread().interpreter().countObjects(feed.thread().notes());
    }
  }
  appendInspection(inspect.token, threads, link_.unsent());
}

void Collector::adjustInterval() {
  Nanos cost =
      readClock(ticker_.cpuClock()) + readClock(CLOCK_THREAD_CPUTIME_ID) + costOfDepartedThreads_;
  for (const ThreadFeed& feed : feeds_) {
    cost += feed.thread().ownCost();
  }
  const double share = budgetShare_;
  const Nanos interval = budget_.intervalFor(
      configuredInterval_, share > 0 ? std::optional(share) : std::nullopt, Clock::now(), cost);
  encoder_.setAgentFacts(interval, cost);

  const auto paused = [this](const ThreadFeed& feed) { return pause_.covers(feed.service()); };
  interval_ = !feeds_.empty() && std::ranges::all_of(feeds_, paused) ? 0ns : interval;
  // The budget slows a watch by as much as the rest.
  const double slowing = std::chrono::duration<double>(interval) / configuredInterval_.load();
  ticker_.setInterval(interval_, std::chrono::round<Nanos>(kWatchInterval * slowing));
}

// An interpreter that has several threads cannot use a timer that they share.
void Collector::refundTimeLimit() {
  if (feeds_.size() != 1) {
    return;
  }
  const SampledThread& thread = feeds_.front().thread();
  clockid_t ownClock{};
  pthread_getcpuclockid(pthread_self(), &ownClock);
  timeLimit_.refund(thread.busySince(), thread.ownCost() + readClock(chargedClock(ownClock)) +
                                            readClock(chargedClock(ticker_.cpuClock())));
}

bool Collector::anyThreadDozes() const {
  return std::ranges::any_of(feeds_, [](const ThreadFeed& f) { return f.thread().isDozing(); });
}

bool Collector::maySleep(Instant now) {
  // A thread's last event comes before it is idle, so that is asked first.
  if (!std::ranges::all_of(feeds_, &ThreadFeed::rests)) {
    return false;
  }
  for (const ThreadFeed& feed : feeds_) {
    lastActivity_ = std::max(lastActivity_, feed.thread().lastBusy());
  }
  const bool delivered = link_.connected() && link_.unsent().empty() &&
                         std::ranges::none_of(feeds_, &ThreadFeed::hasBacklog);
  if (anyThreadDozes()) {
    return delivered;
  }
  const Nanos idle = now - lastActivity_;
  return (delivered && (!expectsWork_ || idle > kShortSleep)) || idle > kIdleRetry;
}

}  // namespace hotframe::agent
