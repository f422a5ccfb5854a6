// Fills either kind of store with the history of many hosts of busy workers, for
// clickhouse.py. It obeys a line of input at a time, and answers each with the samples that it has
// sent and the CPU time that the store took in this process.
#include <fmt/core.h>

#include <ctime>
#include <iostream>

#include "daemon/clickhouse/clickhouse_store.h"
#include "daemon/net/client.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "tests/bench/store/wiki_load.h"

namespace hotframe {
namespace {

using std::chrono::seconds;

class History {
 public:
  History(const std::string& store, std::vector<int> workers) : workers_(std::move(workers)) {
    const Retention roomy{.bytes = std::uint64_t{1} << 40};
    if (isUrl(store)) {
      auto opened = clickhouse::openStore({store}, "bench", roomy, {},
                                          {.interval = {}, .patience = std::chrono::hours(1)});
      clickhouse_ = opened.get();
      store_ = std::move(opened);
    } else {
      store_ = openSqliteStore(store, roomy);
    }
  }

  // A segment from each host. They arrive in four groups, as four seconds' worth would.
  void send(WikiLoad::Span span) {
    ++sequence_;
    for (int group = 0; group < 4; ++group) {
      std::vector<std::string> blobs;
      for (int host = group; host < std::ssize(workers_); host += 4) {
        span.workers = workers_[host];
        span.host = fmt::format("web{}", host);
        auto profile = load_.segment(span);
        // At its start a host keeps nearly every request. In the long run it keeps 1.3 a second.
        if (auto& requests = profile.records.requests;
            std::ssize(requests) > span.seconds * 4 / 3) {
          requests.resize(span.seconds * 4 / 3);
          profile = extract(profile.dictionary, std::move(profile.records));
        }
        samples += profile.ticksOfTime();
        blobs.push_back(encodeSegment(span.host, sequence_, profile));
      }
      cpu -= std::clock();
      receive(std::move(blobs), span.start + seconds(span.seconds));
      cpu += std::clock();
    }
  }

  void maintain(Second now) {
    cpu -= std::clock();
    store_->maintain(now);
    cpu += std::clock();
  }

  std::uint64_t samples = 0;
  std::clock_t cpu = 0;

 private:
  void receive(std::vector<std::string> blobs, Second now) {
    clickhouse::Delivery delivery;
    for (auto& blob : blobs) {
      auto segment = checkSegment(std::move(blob), [](Context&) {});
      if (clickhouse_ == nullptr) {
        store_->receive({segment.origin, now}, {segment});
      } else {
        segment.profile.reset();
        delivery.hosts.push_back({segment.origin, now});
        delivery.segments.push_back(std::move(segment));
      }
    }
    clickhouse_ == nullptr ? store_->maintain(now)
                           : void(clickhouse_->deliver(std::move(delivery)));
  }

  std::vector<int> workers_;  // by host
  std::unique_ptr<Store> store_;
  clickhouse::ClickHouseStore* clickhouse_ = nullptr;
  WikiLoad load_;
  std::uint64_t sequence_ = 0;
};

// "send START SECONDS THINNING MEASURES" or "maintain NOW".
void obey(History& history) {
  std::int64_t time = 0;
  for (std::string command; std::cin >> command >> time;) {
    if (WikiLoad::Span span{.start = Second(seconds(time))}; command == "send") {
      std::cin >> span.seconds >> span.thinning >> span.measures;
      history.send(span);
    } else {
      history.maintain(span.start);
    }
    std::cout << history.samples << ' ' << static_cast<double>(history.cpu) / CLOCKS_PER_SEC
              << std::endl;
  }
}

}  // namespace
}  // namespace hotframe

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    std::vector<int> workers;
    for (std::size_t i = 1; i < words.size(); ++i) {
      workers.push_back(std::stoi(words[i]));
    }
    hotframe::History history(words.at(0), workers);
    hotframe::obey(history);
  } catch (const std::exception& error) {
    fmt::print(stderr, "fleet_history: {}\nRun it through tests/bench/clickhouse.py.\n",
               error.what());
    return 1;
  }
}
