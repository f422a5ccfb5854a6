#include "daemon/ingest/ingest.h"

#include <poll.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstring>
#include <future>
#include <list>

#include "daemon/ingest/segment/sealer.h"
#include "daemon/ingest/socket/daemon_messages.h"
#include "daemon/ingest/socket/inspections.h"
#include "daemon/ingest/socket/turns.h"
#include "daemon/ingest/worker.h"
#include "daemon/os/descriptor_limit.h"
#include "daemon/text/errors.h"

namespace hotframe {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Descriptor = asio::posix::stream_descriptor;
using ErrorCode = boost::system::error_code;

constexpr auto kFlushWait = 1s;
constexpr auto kInspectWait = 1s;

}  // namespace

// Apart from call(), everything here runs on the reader thread.
class Ingest::Loop final : private Connection::Owner {
 public:
  Loop(IngestOptions options, Sink& sink)
      : intake_(std::move(options.labels), sink),
        speedMeter_(options.speedInterval),
        sealer_(
            intake_, speedMeter_, sink,
            {std::bind_front(&Worker::post, &reader_), std::bind_front(&Worker::post, &writer_)},
            std::bind_front(&Loop::importWhatIsUsed, this), std::move(options.onStored)),
        pauses_(std::move(options.pauses)),
        listener_(options.listener ? std::move(options.listener)
                                   : std::make_unique<UnixListener>(options.socket, 0666)),
        acceptable_(reader_.context(), ::fcntl(listener_->fd(), F_DUPFD_CLOEXEC, 0)) {
    intake_.userQuota = options.userQuota;
    if (options.keepsTimelines) {
      intake_.segment.picker().keepAll();
    }
    reader_.post([this] { tick(); });
  }

  ~Loop() override {
    reader_.stop();
    writer_.stop();
  }

  // Runs the work on the reader thread and waits for its result.
  template <typename Work>
  auto call(Work work) {
    const auto task = std::make_shared<std::packaged_task<decltype(work())()>>([&] {
      try {
        return work();
      } catch (const std::bad_alloc&) {
        retryWhileOutOfMemory([this] { recover(); });
        throw;
      }
    });
    auto result = task->get_future();
    reader_.post([task] { (*task)(); });
    return result.get();
  }

  void drain() {
    if (!listener_) {
      return;
    }
    listener_->refuseNewConnections();
    // Ending a connection frees a descriptor, for which another may be waiting.
    do {
      while (!links_.empty()) {
        links_.front().connection.drain();
        remove(links_.begin());
      }
      acceptWaiting(kMaxConnections);
    } while (!links_.empty());
    acceptable_.close();
    listener_.reset();
    sealer_.onStop();
  }

  std::future<void> flush() { return sealer_.flush(); }

  // Whether the segment is full now.
  bool submit(const Profile& profile) {
    intake_.add(profile);
    return intake_.segment.isFull();
  }

  void reconfigure(std::vector<Label> labels, std::uint64_t userQuota) {
    const std::vector<Label> earlier = intake_.labels;
    intake_.userQuota = userQuota;
    intake_.relabel(std::move(labels));
    for (auto& link : links_) {
      link.connection.session().batches().restamp(earlier);
    }
  }

  std::vector<SampledProcess> sampledProcesses() {
    std::vector<SampledProcess> all(departed_.begin(), departed_.end());
    for (auto& link : links_) {
      if (link.peer.pid != 0 && link.connection.session().hasSampled()) {
        all.push_back({static_cast<std::uint32_t>(link.peer.pid), link.connected});
      }
    }
    return all;
  }

  // These three are for any thread.
  JitSymbols& symbols() { return intake_.symbols; }
  SpeedMeter& speedMeter() { return speedMeter_; }
  auto unstored() const { return sealer_.unstored(); }

  IngestStatus status() {
    IngestStatus status{{}, intake_.refusals, intake_.counters, sealer_.error()};
    forEachAgent([&](Connection& agent) { status.agents.push_back(agent.session().agent()); });
    return status;
  }

  auto beginInspection(std::optional<std::uint32_t> pid, Inspected what) {
    std::vector<Connection*> asked;
    forEachAgent([&](Connection& agent) {
      if (!pid || agent.session().agent().pid == *pid) {
        asked.push_back(&agent);
      }
    });
    return inspections_.begin(asked, what);
  }

  std::chrono::seconds longestWait() const { return intake_.longestWait(); }

  auto endInspection(std::uint64_t token) { return inspections_.end(token); }

  void announce(std::vector<Pause> pauses) {
    const auto message = pauseMessage(pauses);
    if (message != pauseMessage(std::exchange(pauses_, std::move(pauses)))) {
      forEachAgent([&](Connection& agent) { agent.send(message); });
    }
  }

  WatchProgress beginWatch(WatchOrder order) {
    const Watch& watch = intake_.watch.emplace(++watches_, std::move(order));
    announceWatch();
    return watch.progress();
  }

  Watch& watchNumbered(std::uint64_t number) {
    if (!intake_.watch || number != watches_) {
      throw NotFoundError("that watch is gone: another was begun, or the daemon was restarted");
    }
    return *intake_.watch;
  }

  void announceWatch() {
    const auto message = presentWatch();
    agentsWatch_ = intake_.watch && intake_.watch->isOn();
    forEachAgent([&](Connection& agent) { agent.send(message); });
  }

 private:
  std::string presentWatch() const {
    return intake_.watch ? watchMessage(intake_.watch->order(), intake_.watch->timeLeft()) : "";
  }

  struct Link {
    Link(Loop& loop, FileDescriptor fd, Peer from)
        : peer(from),
          socket(loop.reader_.context(), fd.release()),
          connection(socket.native_handle(), peer, loop.intake_, loop) {}

    const Peer peer;
    const CodeTime connected = CodeTime::clock::now();
    Descriptor socket;
    Connection connection;
  };
  using Links = std::list<Link>;

  // A handler that does nothing if there has been a recovery since.
  auto unlessRecovered(auto work) {
    return [this, work, made = recoveries_](auto... /*error*/) {
      if (made == recoveries_) {
        work();
      }
    };
  }

  // An allocation has failed somewhere, so nothing half done can be trusted. The open segment
  // becomes a loss, and the agents connect again and tell what else is missing, as after a crash.
  void recover() {
    ++recoveries_;
    readable_ = {};
    latest_.clear();
    for (; !links_.empty(); links_.pop_front()) {
      inspections_.onGone(links_.front().connection);
      links_.front().connection.abandon();
      speedMeter_.forget(links_.front().peer.pid);
    }
    sealer_.recover();
    ++intake_.counters.memoryShortages;
    log.warn("out of memory, so the last seconds count as lost: raise the daemon's limit");
    accepting_ = false;
    tickLater({});
  }

  void forEachAgent(const std::function<void(Connection&)>& visit) {
    for (auto& link : links_) {
      if (link.connection.session().isSampling()) {
        visit(link.connection);
      }
    }
  }

  void tick() {
    if (!listener_) {
      return;
    }
    if (!accepting_) {
      accept();
    }
    for (auto& link : links_) {
      link.connection.tick();
    }
    intake_.symbols.sweep();
    while (!departed_.empty() && departed_.front().until < CodeTime::clock::now() - 10s) {
      departed_.pop_front();
    }
    sealer_.tick();
    tickLater(1s);
  }

  void tickLater(std::chrono::seconds delay) {
    ticker_.expires_after(delay);
    ticker_.async_wait(unlessRecovered([this] { tick(); }));
  }

  // After a failure, the next tick or the next end of a connection tries again.
  void accept() {
    accepting_ = listener_ && acceptWaiting(64);
    if (accepting_) {
      acceptable_.async_wait(Descriptor::wait_read, unlessRecovered([this] { accept(); }));
    }
  }

  bool acceptWaiting(std::size_t most) {
    for (; most > 0; --most) {
      if (!links_.empty() && !hasDescriptorForAgent(listener_->fd())) {
        pollfd waiting{listener_->fd(), POLLIN, 0};
        if (::poll(&waiting, 1, 0) == 0) {
          return true;
        }
        makeRoom();
        return false;
      }
      auto fd = listener_->accept();
      if (!fd) {
        const int cause = errno;
        if (cause != EAGAIN) {
          log.warn(std::string("cannot accept an agent: ") + std::strerror(cause));
        }
        return cause == EAGAIN;
      }
      ++intake_.counters.connections;
      if (const Peer peer = peerOf(fd.get()); peer.uid != kUnknownUser) {
        admit(std::move(fd), peer);
      } else {
        admitAtFirstBytes(std::move(fd));
      }
    }
    return true;
  }

  void admit(FileDescriptor fd, Peer peer) {
    if (links_.size() >= kMaxConnections ||
        intake_.users[peer.uid].connections >= User::kMaxConnections) {
      ++intake_.counters.overLimit;
      log.warn("turned away an agent of uid " + std::to_string(peer.uid) +
               ": too many are connected");
      return;
    }
    speedMeter_.follow(peer.pid);
    // Reading at once means that an agent's connections say Hello in the order it made them.
    read(links_.emplace(links_.end(), *this, std::move(fd), peer));
  }

  // A connection that stays silent is closed when many newer ones have had to wait.
  void admitAtFirstBytes(FileDescriptor fd) {
    constexpr std::size_t kMostSilent = 256;
    std::erase_if(silent_, [](const auto& socket) { return !socket->is_open(); });
    if (silent_.size() == kMostSilent) {
      ++intake_.counters.overLimit;
      silent_.pop_front();
    }
    const auto& socket = silent_.emplace_back(std::make_shared<Descriptor>(reader_.context()));
    socket->assign(fd.get());
    fd.release();
    socket->async_wait(Descriptor::wait_read, [this, weak = std::weak_ptr(socket)](ErrorCode) {
      if (const auto waited = weak.lock(); waited && listener_) {
        FileDescriptor spoken(waited->release());
        const Peer peer = peerOf(spoken.get());
        admit(std::move(spoken), peer);
      }
    });
  }

  // Agents take turns when descriptors are short: the oldest connection of the user who has most
  // ends. It is read to its end first, and its agent connects again.
  void makeRoom() {
    const auto most = std::ranges::max_element(
        intake_.users, {}, [](const auto& user) { return user.second.connections; });
    const auto isTheirs = [&](const Link& link) { return link.peer.uid == most->first; };
    // A connection that only gives JIT symbols takes them with it, so those go last.
    auto oldest = std::find_if(links_.begin(), links_.end(), [&](Link& link) {
      return isTheirs(link) && link.connection.session().hasSampled();
    });
    oldest = oldest != links_.end() ? oldest : std::ranges::find_if(links_, isTheirs);
    // Each turn costs an agent its dictionaries. Those that wait can write meanwhile.
    if (CodeTime::clock::now() - oldest->connected < 1s) {
      return;
    }
    if (intake_.counters.displaced++ == 0) {
      logWarning("descriptors are short, so agents must take turns: raise the daemon's hard limit");
    }
    oldest->connection.drain();
  }

  // Each link is always either waiting for bytes or for its turn, and only the read that follows or
  // drain() removes it.
  void read(Links::iterator link) {
    link->connection.readSome();
    if (link->connection.session().hasSampled()) {
      sealer_.onAgent();
    }
    sealer_.sealIfFull();
    if (agentsWatch_ && !(intake_.watch && intake_.watch->isOn())) {
      announceWatch();
    }
    if (link->connection.ended()) {
      remove(link);
      return;
    }
    link->socket.async_wait(Descriptor::wait_read, unlessRecovered([this, link] { await(link); }));
  }

  void await(Links::iterator link) {
    if (listener_) {
      const bool idle = readable_.empty();
      readable_.push(link->peer.uid, link);
      if (idle) {
        reader_.post(unlessRecovered([this] { takeTurn(); }));
      }
    }
  }

  // One at a time, so that another user's agent that has become readable gets the next.
  void takeTurn() {
    if (listener_) {
      const auto before = links_.size();
      read(readable_.pop());
      if (!readable_.empty()) {
        reader_.post(unlessRecovered([this] { takeTurn(); }));
      }
      if (!accepting_ && links_.size() < before) {
        accept();
      }
    }
  }

  void remove(Links::iterator link) {
    inspections_.onGone(link->connection);
    speedMeter_.forget(link->peer.pid);
    if (link->peer.pid != 0 && link->connection.session().hasSampled() &&
        departed_.size() < kMaxConnections) {
      departed_.push_back(
          {static_cast<std::uint32_t>(link->peer.pid), link->connected, CodeTime::clock::now()});
    }
    const auto latest = latest_.find(link->connection.session().key());
    if (latest != latest_.end() && latest->second == &link->connection) {
      latest_.erase(latest);
    }
    links_.erase(link);
  }

  void onHello(Connection& connection) override {
    if (auto* earlier = std::exchange(latest_[connection.session().key()], &connection)) {
      earlier->drain();
    }
    connection.send(welcomeMessage(connection.session().version(), intake_.storeId) +
                    (pauses_.empty() ? "" : pauseMessage(pauses_)) +
                    (agentsWatch_ ? presentWatch() : ""));
  }

  void onInspection(Connection& connection, std::uint64_t token,
                    std::vector<ThreadReport> threads) override {
    inspections_.onAnswer(connection, token, std::move(threads));
  }

  void importWhatIsUsed(Importer& importer) {
    for (auto& [uid, user] : intake_.users) {
      user.dictionaryBytes =
          importer.changesOnlyStacks() ? user.dictionaryBytes - user.stackBytes : 0;
      user.stackBytes = 0;
    }
    const Interner& kept = intake_.segment.interner();
    for (auto& link : links_) {
      const std::size_t before = kept.bytes();
      const std::size_t stacksBefore = kept.stackBytes();
      link.connection.session().batches().rewrite(importer);
      User& user = intake_.users[link.peer.uid];
      user.dictionaryBytes += kept.bytes() - before;
      user.stackBytes += kept.stackBytes() - stacksBefore;
    }
  }

  Worker reader_{[this] { recover(); }};
  Worker writer_;
  Intake intake_;
  SpeedMeter speedMeter_;
  Sealer sealer_;
  std::vector<Pause> pauses_;
  // Numbers go by the time, so that those of an earlier run do not come again.
  std::uint64_t watches_ = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  bool agentsWatch_ = false;

  std::unique_ptr<UnixListener> listener_;  // none once it has stopped
  Descriptor acceptable_;
  bool accepting_ = false;
  std::uint64_t recoveries_ = 0;
  asio::steady_timer ticker_{reader_.context()};
  Links links_;
  std::deque<std::shared_ptr<Descriptor>> silent_;
  std::map<AgentKey, Connection*> latest_;
  Turns<Links::iterator> readable_;
  std::deque<SampledProcess> departed_;
  Inspections inspections_;
};

std::string hostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

Ingest::Ingest(IngestOptions options, Sink& sink)
    : loop_(std::make_unique<Loop>(std::move(options), sink)) {}

Ingest::~Ingest() = default;

void Ingest::stop() {
  retryWhileOutOfMemory([this] {
    loop_->call([this] { loop_->drain(); });
    loop_->call([this] { return loop_->flush(); }).wait();
  });
  if (const auto error = status().storeError; !error.empty()) {
    throw std::runtime_error("the last samples could not be stored: " + error);
  }
}

void Ingest::flush() {
  loop_->call([this] { return loop_->flush(); }).wait_for(kFlushWait);
}

void Ingest::submit(const Profile& profile) {
  try {
    if (loop_->call([&] { return loop_->submit(profile); })) {
      flush();
    }
  } catch (const std::bad_alloc&) {
    // They count as lost, with the rest of the segment.
  }
}

void Ingest::reconfigure(std::vector<Label> labels, std::uint64_t userQuota) {
  loop_->call([&] { loop_->reconfigure(std::move(labels), userQuota); });
}

std::vector<SampledProcess> Ingest::sampledProcesses() {
  return loop_->call([this] { return loop_->sampledProcesses(); });
}

IngestStatus Ingest::status() {
  return loop_->call([this] { return loop_->status(); });
}

std::vector<ProcessReport> Ingest::inspect(std::optional<std::uint32_t> pid, Inspected what) {
  const auto inspection = loop_->call([&] { return loop_->beginInspection(pid, what); });
  inspection.second.wait_for(kInspectWait);
  return loop_->call([&] { return loop_->endInspection(inspection.first); });
}

std::chrono::seconds Ingest::longestWait() {
  return loop_->call([this] { return loop_->longestWait(); });
}

std::shared_ptr<const Profile> Ingest::unstored() const { return loop_->unstored(); }

WatchProgress Ingest::beginWatch(WatchOrder order) {
  return loop_->call([&] { return loop_->beginWatch(std::move(order)); });
}

WatchProgress Ingest::watchProgress(std::uint64_t number) {
  return loop_->call([&] { return loop_->watchNumbered(number).progress(); });
}

WatchProgress Ingest::endWatch(std::uint64_t number) {
  return loop_->call([&] {
    loop_->watchNumbered(number).end();
    loop_->announceWatch();
    return loop_->watchNumbered(number).progress();
  });
}

Profile Ingest::watchedProfile(std::uint64_t number) {
  return loop_->call([&] { return loop_->watchNumbered(number).profile(); });
}

JitSymbols& Ingest::symbols() { return loop_->symbols(); }

SpeedMeter& Ingest::speedMeter() { return loop_->speedMeter(); }

void Ingest::announce(std::vector<Pause> pauses) {
  loop_->call([&] { loop_->announce(std::move(pauses)); });
}

}  // namespace hotframe
