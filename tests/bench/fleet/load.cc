// Plays hosts of four busy workers for fleet.py. Each has its own connection, and sends a segment
// every four seconds. Prints as JSON how long after its sealing each was acknowledged.
#include <fmt/format.h>

#include <mutex>
#include <thread>

#include "daemon/fleet/batch.h"
#include "daemon/net/client.h"
#include "daemon/net/token.h"
#include "daemon/store/codec/segment.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"
#include "tests/bench/store/wiki_load.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

class SimulatedFleet {
 public:
  SimulatedFleet(ClientOptions central, int hosts, int rounds)
      : central_(std::move(central)), hosts_(hosts), rounds_(rounds) {}

  void play() {
    {
      std::vector<std::jthread> threads;
      threads.reserve(hosts_);
      for (int host = 0; host < hosts_; ++host) {
        threads.emplace_back([this, host] { playHost(host); });
      }
    }
    fmt::print(R"({{"samples": {}, "bytes": {}, "delays": [{}]}})", samples_, bytes_,
               fmt::join(delays_, ","));
  }

 private:
  void playHost(int number) {
    HttpClient client(central_);
    const auto host = fmt::format("web{}", number);
    const auto origin = newStoreId();
    for (int round = 0; round < rounds_; ++round) {
      const auto sealed = start_ + round * 4s + number * 4000ms / hosts_;
      std::this_thread::sleep_until(sealed);
      std::unique_lock lock(mutex_);
      const auto profile =
          load_.segment({.host = host, .start = currentSecond() - 4s, .workers = 4});
      const auto body = encodeBatch({{host, HOTFRAME_VERSION, unixMilliseconds()},
                                     {encodeSegment(origin, round + 1, profile)}});
      lock.unlock();
      const auto response =
          client.send({"POST", kBatchPath, {{"Content-Type", kBatchType}}, body}, 60s);
      if (response.status != 200) {
        throw std::runtime_error(response.body);
      }
      lock.lock();
      samples_ += profile.ticks();
      bytes_ += body.size();
      delays_.push_back(toSeconds(Clock::now() - sealed));
    }
  }

  ClientOptions central_;
  int hosts_;
  int rounds_;
  Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  WikiLoad load_;
  std::uint64_t samples_ = 0;
  std::uint64_t bytes_ = 0;
  std::vector<double> delays_;
};

}  // namespace
}  // namespace hotframe

int main(int argc, char** argv) {
  using namespace hotframe;
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    SimulatedFleet({words.at(0), words.at(1), authorizationFrom(words.at(2))},
                   std::stoi(words.at(3)), std::stoi(words.at(4)))
        .play();
  } catch (const std::exception& error) {
    fmt::print(stderr, "fleet_load: {}\nRun it through tests/bench/fleet.py.\n", error.what());
    return 1;
  }
}
