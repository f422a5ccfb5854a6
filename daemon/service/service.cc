#include "daemon/service/service.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/clickhouse/clickhouse_store.h"
#include "daemon/fleet/namesakes.h"
#include "daemon/fleet/pusher.h"
#include "daemon/http/api.h"
#include "daemon/http/present_source.h"
#include "daemon/http/status.h"
#include "daemon/native/continuous_sampler.h"
#include "daemon/os/descriptor_limit.h"
#include "daemon/os/heap_trimmer.h"
#include "daemon/os/log.h"
#include "daemon/os/memory_shortage.h"
#include "daemon/os/signals.h"
#include "daemon/service/credentials.h"
#include "daemon/service/service_manager.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

constexpr auto kLastForwarding = 3s;

std::vector<Label> ownLabels(const Config& config) {
  Context own;
  for (const auto& [key, value] : config.labels) {
    own.setLabel(key, value);
  }
  own.setLabel(kHostLabel, config.host);
  return own.labels;
}

std::uint64_t userQuotaOf(const Config& config) {
  return config.userQuota.value_or(config.retention.bytes / 2);
}

std::unique_ptr<UnixListener> listenOn(FileDescriptor passed, const std::string& path,
                                       mode_t mode) {
  return passed ? std::make_unique<UnixListener>(std::move(passed))
                : std::make_unique<UnixListener>(path, mode);
}

std::optional<TcpListener> listenOnPort(FileDescriptor passed, const Config& config) {
  if (passed) {
    return TcpListener(std::move(passed));
  }
  if (config.listen.empty()) {
    return std::nullopt;
  }
  // What is refused must not be open even for a moment.
  loadCredentials(config, parseHostPort(config.listen));
  return TcpListener(config.listen);
}

void switchQueues(Store& store, const Config& config) {
  for (std::size_t kind = 0; kind < kPushNames.size(); ++kind) {
    auto& outbox = store.outbox(kPushNames.at(kind));
    const bool isOn = !config.push.at(kind).empty();
    if (const auto waiting = outbox.backlog().segments; waiting > 0 && !isOn) {
      logWarning(fmt::format("pushing to {} is off, so {} will wait until it is set again",
                             kPushNames.at(kind), counted(waiting, "unsent segment")));
    }
    outbox.setQueueing(isOn);
  }
  auto& outbox = store.outbox(kForwardCursor);
  if (const auto waiting = outbox.backlog().segments; waiting > 0 && config.forward.empty()) {
    logWarning(fmt::format("forwarding is off, so {} will wait until forward is set again",
                           counted(waiting, "unsent segment")));
  }
  outbox.setQueueing(!config.forward.empty());
}

class Service {
 public:
  Service(const Parameters& options, Config config, PassedSockets passed)
      : options_(options),
        config_(std::move(config)),
        port_(listenOnPort(std::move(passed.listen), config_)) {
    auto credentials = loadCredentials(config_, address());
    openStore();
    auto agents = listenOn(std::move(passed.agent), config_.socket, 0666);
    queries_ = listenOn(std::move(passed.query), config_.querySocket, 0660);
    const auto agentSocket = agents->path();

    switchQueues(*store_, config_);
    ingest_.emplace(IngestOptions{.labels = ownLabels(config_),
                                  .pauses = store_->pauses(),
                                  .userQuota = userQuotaOf(config_),
                                  .listener = std::move(agents),
                                  .onStored = std::bind_front(&TrafficMeter::add, &traffic_)},
                    *store_);
    pauses_.emplace(*store_, *ingest_);
    native_.emplace(*ingest_, [this](const Profile& profile) { ingest_->submit(profile); });
    forwarder_.emplace(outbox(), [this] { return reportOf(*host_); });
    for (const auto kind : {PushKind::kPyroscope, PushKind::kOtlp}) {
      pushers_.emplace_back(kind, store_->outbox(kPushNames.at(indexOf(kind))));
    }
    const auto url = port_ ? (credentials.tls ? "https://" : "http://") + address()->text() : "";
    answers_.emplace(*store_, *ingest_);
    inbox_.emplace(*store_);
    host_.emplace(Host{*store_, outbox(), *answers_, *inbox_, *ingest_, *pauses_, *forwarder_,
                       pushers_, health_, traffic_, [this] { return nativeStatus(); }, config_.host,
                       agentSocket, url, port_ && storeHasOtherHosts()});
    gate_.emplace(*host_, queries_->path());

    const auto tls = credentials.tls;
    apply(std::move(credentials));
    tick();
    store_->startMaintenance();
    local_.emplace(queries_->fd(), [this](auto& request) { return routeApi(*host_, request); });
    if (port_) {
      remote_.emplace(
          port_->fd(), [this](auto& request) { return gate_->route(request); }, tls,
          store_->waitsForOthers());
    }
  }

  std::string describe() const {
    return fmt::format("agents on {}, queries on {}, store in {}{}", host_->agentSocket,
                       queries_->path(), config_.store,
                       port_ ? ", listening on " + host_->url : "");
  }

  // It waits for ingest's thread, so that the watchdog and /healthz notice if that is stuck.
  void tick() {
    pauses_->expire(std::chrono::system_clock::now());
    auto names = config_.native;
    for (const auto& pause : pauses_->current()) {
      std::erase_if(names, [&](const auto& name) { return pause.service.value_or(name) == name; });
    }
    native_->setNames(std::move(names), config_.nativeInterval);
    auto error = ingest_->status().storeError;
    if (error.empty()) {
      error = store_->problem();
    }
    health_.report(error.empty() ? "" : "samples cannot be stored: " + error);
  }

  // All is read and checked before anything changes.
  void reload() {
    try {
      auto next = loadConfig(options_);
      const auto fixed = keepFixedSettings(next, config_);
      auto credentials = loadCredentials(next, address());
      switchQueues(*store_, next);
      config_ = std::move(next);
      store_->setRetention(config_.retention);
      ingest_->reconfigure(ownLabels(config_), userQuotaOf(config_));
      apply(std::move(credentials));
      if (!fixed.empty()) {
        logWarning(fmt::format("a change of {} needs a restart", fmt::join(fixed, ", ")));
      }
      logInfo("reloaded the configuration");
      count(&Counters::reloads);
    } catch (const std::exception& error) {
      logWarning(std::string("the old configuration stays in force: ") + error.what());
      count(&Counters::reloadFailures);
    }
  }

  void stop() {
    std::unique_lock lock(nativeMutex_);
    native_.reset();
    lock.unlock();
    std::exception_ptr failure;
    try {
      ingest_->stop();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    forwarder_->finish(kLastForwarding);
    for (auto& pusher : pushers_) {
      pusher.finish(kLastForwarding);
    }
    const auto waiting = outbox().backlog().segments;
    // Not earlier, since the forwarder's reports come from queries too.
    store_->cancelQueries();
    remote_.reset();
    local_.reset();
    if (failure) {
      std::rethrow_exception(failure);
    }
    logInfo("stopped with everything stored" +
            (waiting == 0 ? "" : ", and " + counted(waiting, "segment") + " still to forward"));
  }

 private:
  void openStore() {
    if (const auto options = config_.clickhouseOptions()) {
      auto store = clickhouse::openStore(*options, config_.host, config_.retention);
      clickhouse_ = store.get();
      store_ = std::move(store);
    } else {
      store_ = openSqliteStore(config_.store, config_.retention, {}, config_.host);
    }
  }

  // ClickHouse is shared, and is not asked since it may be away.
  bool storeHasOtherHosts() const {
    try {
      return clickhouse_ != nullptr || !store_->hosts().empty();
    } catch (const std::runtime_error&) {
      return false;  // The store reports its own damage, and the daemon must start all the same.
    }
  }

  Outbox& outbox() { return store_->outbox(kForwardCursor); }

  std::optional<HostPort> address() const {
    return port_ ? std::optional(port_->address()) : std::nullopt;
  }

  NativeStatus nativeStatus() {
    const std::lock_guard lock(nativeMutex_);
    return native_ ? native_->status() : NativeStatus();
  }

  void apply(Credentials credentials) {
    gate_->setAccess(std::move(credentials.access));
    if (remote_ && credentials.tls) {
      remote_->replaceTls(*credentials.tls);
    }
    if (credentials.database) {
      clickhouse_->setLogin(*credentials.database);
    }
    if (credentials.central) {
      forwarder_->start(config_.forward, std::move(credentials.central));
    } else {
      forwarder_->stop();
    }
    for (std::size_t kind = 0; kind < pushers_.size(); ++kind) {
      auto& client = credentials.receivers.at(kind);
      client ? pushers_[kind].start(config_.push.at(kind), std::move(client))
             : pushers_[kind].stop();
    }
  }

  const Parameters& options_;
  Config config_;
  std::optional<TcpListener> port_;
  std::unique_ptr<Store> store_;
  clickhouse::ClickHouseStore* clickhouse_ = nullptr;  // the same, if it has a login
  std::unique_ptr<UnixListener> queries_;
  Health health_;
  TrafficMeter traffic_;
  std::optional<Ingest> ingest_;
  std::optional<Pauses> pauses_;
  std::mutex nativeMutex_;  // for its end, which comes while `status` may still be asked
  std::optional<ContinuousSampler> native_;
  std::optional<PresentSource> answers_;
  std::optional<Namesakes> inbox_;
  std::optional<Host> host_;
  std::optional<Forwarder> forwarder_;
  std::deque<Pusher> pushers_;  // by PushKind
  std::optional<Gate> gate_;
  std::optional<HttpServer> local_;
  std::optional<HttpServer> remote_;
};

}  // namespace

std::string checkConfig(const Parameters& options) {
  const auto config = loadConfig(options);
  loadCredentials(
      config, config.listen.empty() ? std::nullopt : std::optional(parseHostPort(config.listen)));
  return config.file.empty()
             ? fmt::format("there is no {}, and the options are fine", kDefaultConfig)
             : config.file + " is fine";
}

void runService(const Parameters& options) {
  const BlockedSignals signals{SIGHUP, SIGINT, SIGTERM};
  for (const int harmless : {SIGPIPE, SIGXFSZ}) {
    std::signal(harmless, SIG_IGN);
  }
  auto config = loadConfig(options);
  auto passed = takePassedSockets(config);
  logAsDaemon();
  raiseDescriptorLimit();
  HeapTrimmer heap;

  Service service(options, std::move(config), std::move(passed));
  logInfo("hotframed " HOTFRAME_VERSION " is ready: " + service.describe());
  notifyReady(service.describe());

  const auto watchdog = watchdogPeriod();
  for (;;) {
    const auto signal = signals.wait(std::min(watchdog.value_or(1s), 1000ms));
    if (signal && signal->si_signo != SIGHUP) {
      break;
    }
    if (signal) {
      notifyReloading();
      service.reload();
      notifyReady(service.describe());
    }
    retryWhileOutOfMemory([&] {
      heap.tick();
      service.tick();
    });
    if (watchdog) {
      notifyAlive();
    }
  }
  notifyStopping();
  service.stop();
}

}  // namespace hotframe
