// The whole core, with a real timer and socket, under a small interpreter of the test's own.
// It is built with ThreadSanitizer.

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <thread>

#include "agent/core/agent.h"
#include "agent/core/sampler.h"
#include "tests/unit/agent/scratch_folder.h"
#include "tests/unit/agent/transcript.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// Its stack is one frame, which is a number.
class ToyInterpreter final : public Interpreter, StackReader {
 public:
  struct State {
    std::atomic<std::uintptr_t> function = 0;
    std::atomic<bool> interrupted = false;
  };
  explicit ToyInterpreter(State& state) : state_(state) {}

  NotedStack note(std::span<NotedFrame> storage) noexcept override {
    storage[0] = {0, state_.function, 0, 0, 0};
    return {storage.first(1), true};
  }
  NotedStack noteInSignal(std::span<NotedFrame> storage,
                          const void* /*context*/) noexcept override {
    return note(storage);
  }
  bool mayBeInterrupted() const noexcept override { return true; }
  void interrupt() noexcept override { state_.interrupted = true; }
  bool answersOnWaking(NotedStack /*note*/) noexcept override { return true; }
  StackReader& ownReader() noexcept override { return *this; }
  StackReader& foreignReader() noexcept override { return *this; }

 private:
  void refresh() noexcept override {}
  void forgetFunctions() noexcept override {}
  void read(NotedStack note, FunctionSink& sink, Stack& stack) noexcept override {
    const std::uintptr_t function =
        note.frames.empty() ? state_.function.load() : note.frames[0].function;
    stack.storage[0] = {sink.idOf({.name = "f" + std::to_string(function)}), 0};
    stack.depth = 1;
  }

  State& state_;
};

class Listener {
 public:
  explicit Listener(const std::string& path) : listener_(socket(AF_UNIX, SOCK_STREAM, 0)) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    EXPECT_EQ(listen(listener_, 1), 0);
  }
  ~Listener() {
    close(peer_);
    close(listener_);
  }

  // False if the agent hangs up or falls silent first.
  bool readUntil(const std::function<bool()>& done) {
    std::array<char, 65536> buffer;
    while (!done()) {
      pollfd readable{peer_ < 0 ? listener_ : peer_, POLLIN, 0};
      if (poll(&readable, 1, 30'000) != 1) {
        return false;
      }
      if (peer_ < 0) {
        peer_ = accept(listener_, nullptr, nullptr);
        continue;
      }
      const ssize_t size = ::read(peer_, buffer.data(), buffer.size());
      if (size <= 0) {
        return false;
      }
      heard.read(bytes_.append(buffer.data(), size));
    }
    return true;
  }

  void say(const wire::DaemonMessage& message) const {
    const wire::Header header =
        wire::encodeHeader(static_cast<std::uint32_t>(message.ByteSizeLong()));
    const std::string frame =
        std::string(header.data(), header.size()) + message.SerializeAsString();
    send(peer_, frame.data(), frame.size(), MSG_NOSIGNAL);
  }

  Transcript heard;

 private:
  int listener_;
  int peer_ = -1;
  std::string bytes_;
};

class ThreadsTest : public testing::Test {
 protected:
  ThreadsTest() {
    settings.interval = 500us;
    settings.socket = folder.path() / "agent.sock";
  }

  static std::uint64_t requestsAccountedFor(const Transcript& heard) {
    std::uint64_t count = heard.requests.size();
    for (const wire::Loss& loss : heard.losses) {
      count += loss.requests();
    }
    return count;
  }

  ScratchFolder folder;
  Settings settings;
};

// Returns the time that it spent in requests.
Nanos serveRequests(const std::shared_ptr<Agent>& agent, std::uintptr_t worker, int requests) {
  ToyInterpreter::State state;
  state.function = worker;
  Sampler sampler(agent, std::make_unique<ToyInterpreter>(state));
  Nanos busy{};
  for (int request = 0; request < requests; ++request) {
    sampler.begin({}, {"GET", "/"});
    const Instant start = Clock::now();
    sampler.setLabel("worker", "f" + std::to_string(worker) + ":0;");
    for (int step = 0; step < 20; ++step) {
      std::this_thread::sleep_for(200us);
      if (state.interrupted.exchange(false)) {
        sampler.onInterrupt();
      }
    }
    busy += Clock::now() - start;
    sampler.end({});
  }
  return busy;
}

TEST_F(ThreadsTest, ManyThreadsComeAndGoWhileTheDaemonInspectsThem) {
  constexpr int kWorkers = 16;
  constexpr int kLives = 3;
  constexpr int kRequests = 60;
  Listener daemon(settings.socket);
  const std::shared_ptr<Agent> agent = Agent::start(settings, {});
  ToyInterpreter::State idle;
  const Sampler bystander(agent, std::make_unique<ToyInterpreter>(idle));
  std::atomic<Nanos::rep> busy = 0;
  std::vector<std::jthread> workers;
  for (std::uintptr_t worker = 0; worker < kWorkers; ++worker) {
    workers.emplace_back([&, worker] {
      for (int life = 0; life < kLives; ++life) {
        busy += serveRequests(agent, worker, kRequests).count();
      }
    });
  }

  wire::DaemonMessage inspect;
  inspect.mutable_inspect()->set_token(1);
  ASSERT_TRUE(daemon.readUntil([&] {
    daemon.say(inspect);
    return requestsAccountedFor(daemon.heard) == std::uint64_t{kWorkers} * kLives * kRequests;
  }));
  workers.clear();
  // An inspection comes after all that the departed threads had to report.
  inspect.mutable_inspect()->set_token(2);
  ASSERT_TRUE(daemon.readUntil([&] {
    daemon.say(inspect);
    return std::ranges::any_of(daemon.heard.messages, [](const wire::AgentMessage& message) {
      return message.inspection().token() == 2 && message.inspection().threads_size() == 1;
    });
  }));

  double weight = 0;
  double named = 0;
  for (const Transcript::Sample& sample : daemon.heard.samples) {
    weight += static_cast<double>(sample.fields.weight_ns());
    // With so many threads, a request can pass without a tick. Its clocks still give its time.
    if (sample.context.labels_size() > 0 && sample.stack != "[unsampled]:0;") {
      ASSERT_EQ(sample.stack, sample.context.labels(0).value());
      named += static_cast<double>(sample.fields.weight_ns());
    }
  }
  EXPECT_GT(named, 0.1 * static_cast<double>(busy));
  for (const wire::Loss& loss : daemon.heard.losses) {
    weight += static_cast<double>(loss.weight_ns());
  }
  EXPECT_NEAR(weight / static_cast<double>(busy), 1, 0.1);
}

TEST_F(ThreadsTest, AThreadThatNeverAnswersIsSampledAllTheSame) {
  Listener daemon(settings.socket);
  ToyInterpreter::State state;
  state.function = 7;
  Sampler sampler(Agent::start(settings, {}), std::make_unique<ToyInterpreter>(state));
  sampler.begin({}, {"GET", "/orders/5"});

  ASSERT_TRUE(daemon.readUntil([&] { return !daemon.heard.samples.empty(); }));
  EXPECT_EQ(daemon.heard.samples[0].stack, "f7:0;");
  EXPECT_EQ(daemon.heard.samples[0].context.route(), "/orders/{number}");
}

TEST(SampledThread, AHoldUpKeepsItsStateThoughItsTickFindsTheNotesLocked) {
  for (const auto& [ticks, expected] :
       {std::pair(70U, ThreadState::kRunnable), std::pair(900U, ThreadState::kBlocked)}) {
    ToyInterpreter::State state;
    SampledThread thread(std::make_unique<ToyInterpreter>(state), 1, gettid(), SIGURG, 1h);
    constexpr Nanos kInterval = 1ms;
    const Instant now = Clock::now();
    thread.becomeBusy(now - ticks * kInterval);
    {
      const std::unique_lock lock(thread.notes(), std::try_to_lock);
      thread.tick(now, kInterval, ticks);
    }
    thread.tick(now + kInterval, kInterval, 1);

    Nanos all{};
    Nanos heldUp{};
    for (const NoteBook::Note& note : thread.notes().notes()) {
      all += note.ticks.weight;
      heldUp += note.ticks.state == expected ? note.ticks.weight : 0ns;
    }
    EXPECT_EQ(all, (ticks + 1) * kInterval);
    EXPECT_GT(heldUp, all / 2);
  }
}

TEST_F(ThreadsTest, ANoteKeepsItsRouteAndLabelsHoweverLateItIsRead) {
  Listener daemon(settings.socket);
  const std::shared_ptr<Agent> agent = Agent::start(settings, {});
  ToyInterpreter::State state;
  state.function = 1;
  Sampler sampler(agent, std::make_unique<ToyInterpreter>(state));
  NoteBook* book = nullptr;
  agent->monitor().forEachThread([&](SampledThread& thread) { book = &thread.notes(); });
  sampler.begin({}, {"GET", "/first"});
  sampler.setLabel("step", "first");

  // The ticker may hold the book at any moment, and then the thread cannot read it.
  for (;; std::this_thread::yield()) {
    if (const std::unique_lock lock(*book, std::try_to_lock); lock && !book->empty()) {
      sampler.setLabel("step", "second");
      sampler.end({});
      sampler.begin({}, {"GET", "/next"});
      state.function = 2;
      break;
    }
  }

  ASSERT_TRUE(daemon.readUntil([&] { return !daemon.heard.samples.empty(); }));
  const Transcript::Sample& sample = daemon.heard.samples[0];
  EXPECT_EQ(sample.stack, "f1:0;");
  EXPECT_EQ(sample.context.route(), "/first");
  EXPECT_TRUE(sample.context.labels().empty() || sample.context.labels(0).value() == "first");
}

TEST_F(ThreadsTest, WithoutADaemonEveryRequestIsKeptOrCounted) {
  constexpr std::uint64_t kRequests = 30000;
  const std::shared_ptr<Agent> agent = Agent::start(settings, {});
  ToyInterpreter::State state;
  for (int life = 0; life < 3; ++life) {
    Sampler sampler(agent, std::make_unique<ToyInterpreter>(state));
    for (std::uint64_t request = 0; request < kRequests / 3; ++request) {
      sampler.begin({}, {"GET", "/"});
      sampler.end({});
    }
  }

  Listener daemon(settings.socket);
  ASSERT_TRUE(daemon.readUntil([&] { return requestsAccountedFor(daemon.heard) == kRequests; }));
  EXPECT_GT(daemon.heard.requests.size(), 1000U);
  EXPECT_LT(daemon.heard.requests.size(), kRequests / 2);
}

}  // namespace
}  // namespace hotframe::agent
