// A session whose agent dies, with rings that are laid out by hand.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <random>

#include "daemon/ingest/session/session.h"
#include "daemon/ingest/session/wire_checks.h"
#include "daemon/profile/calls.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;
using ring::bytesOf;
using ring::EventType;

class DeadAgent final : Sink, Session::Listener {
 public:
  static constexpr ring::Instant kLastTick{1000s};

  DeadAgent() {
    wire::AgentMessage message;
    message.mutable_hello()->set_protocol_version(2);
    message.mutable_hello()->set_interval_ns(Duration(10ms).count());
    session_.receive(message.SerializeAsString(), kMadeUpTime);

    // The events begin just before the ring wraps.
    memory->head = {.end = ring::kRingBytes - 20, .lastTick = kLastTick, .connection = 1};
    checkpoint().position = memory->head.end;
    checkpoint().time = kLastTick - 1s;
    checkpoint().timeOfDay = Time(kMadeUpTime - 1s).time_since_epoch();
    keep(EventType::kRoot, {"/srv/7/", "7", "/srv/7/index.php", "index.php"});
    keep(EventType::kGrouping, {"shop", "\3env\4prod", ""});
    keep(EventType::kScript, {"/srv/7/index.php"});

    const std::string texts =
        "Cart::add" + std::string(bytesOf(ring::HomeSizes{4, 12})) + "Cart/srv/7/a.phpsum";
    texts.copy(memory->functions.texts.data(), texts.size());
    memory->functions.used = {2, static_cast<std::uint32_t>(texts.size())};
    memory->functions.entries[0] = {.offset = 0, .home = 1, .ownSize = 9};
    memory->functions.entries[1] = {.offset = 29, .home = 1, .sharedSize = 6, .ownSize = 3};
  }

  ring::Checkpoint& checkpoint() const { return memory->checkpoints[0]; }

  void keep(EventType type, std::initializer_list<std::string_view> parts) const {
    ring::writeEvent(type, parts, &checkpoint().state[checkpoint().stateBytes]);
    checkpoint().stateBytes += static_cast<std::uint32_t>(ring::sizeOfEvent(parts));
  }

  void put(EventType type, std::initializer_list<std::string_view> parts) const {
    ring::writeEvent(type, parts, &memory->events[memory->head.end % ring::kRingBytes]);
    memory->head.end += ring::sizeOfEvent(parts);
  }

  // It takes 30 ms, of which one sample has 10.
  void serve(std::uint64_t number, std::string_view route, bool ends, std::size_t depth = 2) const {
    const ring::SpanStart span{number, kLastTick - 30ms, 1, wire::ROUTE_SOURCE_PATTERN};
    put(EventType::kBegin, {bytesOf(span), "GET", "", route});
    std::string frames(depth * ring::kMaxFrameBytes, '\0');
    char* end = frames.data();
    for (std::size_t i = 0; i < depth; ++i) {
      end = ring::writeFrame(i == 0 ? 2 : 1, static_cast<std::uint32_t>(number), end);
    }
    const ring::SampleHead sample{.first = span.time, .weight = 10ms, .span = number, .ticks = 1};
    put(EventType::kSample, {bytesOf(sample), "ZEND_ADD", {frames.data(), end}});
    memory->head.request = number;
    if (ends) {
      put(EventType::kRequestEnd,
          {bytesOf(ring::RequestOutcome{number, span.time, 30ms, 5ms, 0, 200, Outcome::kOk, 0})});
    }
  }

  // Three are in an event and two in the table. One is running, and seven have no name.
  void makeCalls() const {
    const std::string texts = "[sql] SELECT ?" + std::string(bytesOf(ring::HomeSizes{0, 2})) + "db";
    ring::CallFunctions& names = memory->calls.names[1];
    names.used = {1, static_cast<std::uint32_t>(texts.copy(names.texts.data(), texts.size()))};
    names.entries[0] = {.home = 1, .ownSize = 14, .kind = wire::FUNCTION_KIND_MARKER};
    const auto entry = [](std::uint32_t calls) {
      return ring::CallEntry{{.marker = 1}, ring::CallRole::kRun, kLastTick - 20ms, 1ms, calls, 0};
    };
    ring::OpenCalls& open = memory->calls.open;
    open.generation = 1;
    put(EventType::kCalls, {bytesOf(entry(3)), bytesOf(open.generation)});
    open.entries[open.count++] = entry(2);
    open.running = entry(1);
    open.unnamed[0] = {7, 0, Duration(4ms).count()};
  }

  // Only the parts that the tests use are written.
  FileDescriptor file(int seals = F_SEAL_GROW | F_SEAL_SHRINK) const {
    FileDescriptor file(memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    const auto write = [&](const void* from, std::size_t size) {
      const auto offset = static_cast<const char*>(from) - bytesOf(*memory).data();
      EXPECT_EQ(pwrite(file.get(), from, size, offset), size);
    };
    EXPECT_EQ(ftruncate(file.get(), sizeof(ring::Memory)), 0);
    write(memory.get(), offsetof(ring::Memory, functions) + 100);
    write(&memory->functions.texts, 100);
    write(&memory->calls.open, sizeof memory->calls.open);
    write(&memory->calls.names[1], 100);
    write(&memory->calls.names[1].texts, 100);
    EXPECT_EQ(fcntl(file.get(), F_ADD_SEALS, seals), 0);
    return file;
  }

  void share(FileDescriptor file, std::uint32_t thread = 0) {
    wire::AgentMessage message;
    message.mutable_ring()->set_thread(thread);
    message.mutable_ring()->set_layout(file ? ring::kLayout : 0);
    message.mutable_ring()->set_connection(1);
    if (file) {
      session_.files().add(std::move(file));
    }
    session_.receive(message.SerializeAsString(), kMadeUpTime);
  }

  Profile hangUp() {
    session_.onHangUp(kMadeUpTime + 1h);
    session_.end(kMadeUpTime + 1h);
    return intake_.segment.seal(kMadeUpTime).profile;
  }

  Profile die() {
    share(file());
    return hangUp();
  }

  std::size_t ringsHeld() { return intake_.users[0].rings; }

  const std::unique_ptr<ring::Memory> memory = std::make_unique<ring::Memory>();

 private:
  std::string id() const override { return "store"; }
  std::map<AgentKey, Account> accounts() const override { return {}; }
  void append(const Profile& /*profile*/, const AccountChanges& /*changes*/) override {}
  void onHello() override {}
  void onRefusal(const std::string& /*reason*/) override {}
  void onInspection(std::uint64_t /*token*/, std::vector<ThreadReport> /*threads*/) override {}

  Intake intake_{{}, *this};
  Session session_{intake_, Peer{0, 0}, *this};
};

std::map<LossCause, std::pair<Duration, std::uint64_t>> lossesByCause(const Profile& profile) {
  std::map<LossCause, std::pair<Duration, std::uint64_t>> losses;
  for (const Loss& loss : profile.records.losses) {
    losses[loss.cause].first += loss.weight.time();
    losses[loss.cause].second += loss.requests;
  }
  return losses;
}

TEST(Rings, GiveWhatWasLostOfAMeasureWithItsCause) {
  DeadAgent agent;
  agent.memory->head.lostReadings[wire::LOSS_CAUSE_NO_DAEMON][indexOf(ring::Reading::kAllocated)] =
      700;
  const Profile profile = agent.die();

  ASSERT_EQ(profile.records.losses.size(), 1U);
  const Loss& loss = profile.records.losses[0];
  EXPECT_EQ(std::tuple(loss.cause, loss.weight.count()), std::tuple(LossCause::kNoDaemon, 700));
}

TEST(Rings, GiveTheFinishedRequestsAndTheKilledOne) {
  DeadAgent agent;
  agent.serve(1, "/done", true);
  agent.serve(2, "/path", false);
  agent.put(EventType::kRoute, {"/named"});
  const Profile profile = agent.die();

  EXPECT_EQ(profile.sampledTime(), 20ms);
  EXPECT_TRUE(profile.records.losses.empty());
  ASSERT_EQ(profile.records.requests.size(), 2U);
  const Request& killed = profile.records.requests[1];
  // However late the daemon looks, it died within an interval of its last tick.
  EXPECT_EQ(std::tuple(killed.outcome(), killed.start, killed.wall, killed.cpu),
            std::tuple(Outcome::kKilled, kMadeUpTime - 30ms, 40ms, 10ms));
  EXPECT_EQ(profile.dictionary.contexts[killed.context],
            (Context{"shop",
                     "/named",
                     {{"env", "prod"}, {"http.method", "GET"}, {"release", "7"}, {"uid", "0"}}}));
  EXPECT_EQ(profile.dictionary.leaf(killed.steps.at(0).stack),
            (Function{"Cart::sum", "a.php", "Cart"}));
  EXPECT_EQ(profile.records.samples.at(1).context, killed.context);
}

TEST(Rings, ARequestWhoseEndIsInTheRingWasNotKilled) {
  DeadAgent agent;
  agent.serve(1, "/done", true);
  const Profile profile = agent.die();
  ASSERT_EQ(profile.records.requests.size(), 1U);
  EXPECT_EQ(profile.records.requests[0].status, 200U);
}

TEST(Rings, GiveEachCallOnceThoughTheProcessDiedWhileItMovedThem) {
  for (const bool tableIsInAnEvent : {false, true}) {
    DeadAgent agent;
    agent.serve(1, "/killed", false);
    const std::uint64_t endBeforeTheEvent = agent.memory->head.end;
    agent.makeCalls();
    agent.memory->calls.open.voidAfter = tableIsInAnEvent ? endBeforeTheEvent : 0;
    const Profile profile = agent.die();
    std::map<std::string, std::uint64_t> calls;
    for (const Sample& sample : profile.records.samples) {
      if (profile.dictionary.contexts[sample.context].measure == callTimeMeasure(CallKind::kSql)) {
        calls[profile.dictionary.leaf(sample.stack).name] += sample.ticks;
      }
    }
    EXPECT_EQ(calls, (decltype(calls){{"[sql] SELECT ?", tableIsInAnEvent ? 4 : 6},
                                      {"[sql] [other]", 7}}));
  }
}

TEST(Rings, CountWhatCannotBeHadAsLost) {
  DeadAgent agent;
  agent.checkpoint().sent = {Duration(3ms).count(), 4};
  agent.checkpoint().dropped = {Duration(5ms).count(), 6};
  agent.memory->head.unreadWeight = Duration(7ms).count();
  agent.memory->head.losses[wire::LOSS_CAUSE_LATE_TICK].weight = Duration(8ms).count();
  const decltype(lossesByCause({})) expected{{LossCause::kUndelivered, {3ms, 4}},
                                             {LossCause::kNoDaemon, {5ms, 6}},
                                             {LossCause::kProcessDied, {7ms, 0}},
                                             {LossCause::kLateTick, {8ms, 0}}};
  EXPECT_EQ(lossesByCause(agent.die()), expected);
}

TEST(Rings, AFullOneTakesSeveralBatches) {
  DeadAgent agent;
  std::uint64_t requests = 0;
  while (agent.memory->head.end - agent.checkpoint().position < ring::kRingBytes - 1000) {
    agent.serve(++requests, "/", true, 100);
  }
  const Profile profile = agent.die();
  EXPECT_EQ(profile.sampledTime(), requests * 10ms);
  EXPECT_EQ(profile.records.requestTotals.at(0).stats.count, requests);
}

TEST(Rings, AreLeftAloneIfTheProcessLivesOrIsPausedOrTheThreadHasEnded) {
  for (int reason = 0; reason < 3; ++reason) {
    DeadAgent agent;
    agent.serve(1, "/", false);
    agent.memory->head.connection = reason == 0 ? 0 : 1;
    agent.checkpoint().isPaused = reason == 1 ? 1 : 0;
    agent.share(agent.file());
    if (reason == 2) {
      agent.share(FileDescriptor());
      EXPECT_EQ(agent.ringsHeld(), 0U);
    }
    EXPECT_TRUE(agent.hangUp().records.empty()) << reason;
  }
}

TEST(Rings, MustBeSealedMemory) {
  DeadAgent agent;
  EXPECT_THROW(agent.share(agent.file(F_SEAL_SHRINK)), ProtocolError);
  EXPECT_THROW(agent.share(FileDescriptor(open("/proc/self/exe", O_RDONLY | O_CLOEXEC))),
               ProtocolError);
}

TEST(Rings, ManyFullOnesAreMoreThanOneProcessMayAskFor) {
  DeadAgent agent;
  while (agent.memory->head.end - agent.checkpoint().position < ring::kRingBytes - 1000) {
    agent.put(EventType::kRoute, {"/"});
  }
  for (std::uint32_t thread = 0; thread < 10; ++thread) {
    agent.share(agent.file(), thread);
  }
  EXPECT_THROW(agent.hangUp(), ProtocolError);
}

TEST(Rings, AnyDamageIsRefusedOrHarmless) {
  std::mt19937 random(1);
  int refused = 0;
  constexpr int kRounds = 300;
  for (int round = 0; round < kRounds; ++round) {
    DeadAgent agent;
    agent.serve(1, "/done", true);
    agent.serve(2, "/killed", false);
    agent.makeCalls();
    ring::Memory& memory = *agent.memory;
    const std::array<std::pair<void*, std::size_t>, 8> used{
        {{&memory.head, sizeof memory.head},
         {&memory.calls.open, offsetof(ring::OpenCalls, entries) + sizeof(ring::CallEntry)},
         {&memory.calls.names[1], 24},
         {&memory.checkpoints, 200},
         {&memory.events, 300},
         {&memory.events[ring::kRingBytes - 20], 50},
         {&memory.functions, 40},
         {&memory.functions.texts, 32}}};
    for (int damage = 0; damage < 2; ++damage) {
      const auto [start, size] = used[random() % used.size()];
      static_cast<char*>(start)[random() % size] = static_cast<char>(random());
    }
    try {
      EXPECT_LE(agent.die().sampledTime(), 2 * kLongest);
    } catch (const ProtocolError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, kRounds / 10);
  EXPECT_LT(refused, kRounds * 9 / 10);
}

}  // namespace
}  // namespace hotframe
