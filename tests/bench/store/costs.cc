// Fills stores for store.py and fleet.py, as ingest and forwarding would but on a clock of its own.
// What it measures on the way is printed as JSON.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "daemon/profile/tally.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/hours/hour_file.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "tests/bench/store/large_load.h"
#include "tests/bench/store/wiki_load.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;
using std::chrono::seconds;

const Retention kRoomy{.bytes = 1'000'000'000'000};

// Adds the CPU time of its life to a sum.
class Charge {
 public:
  explicit Charge(double& sum) : sum_(sum) {}
  ~Charge() { sum_ += static_cast<double>(std::clock() - start_) / CLOCKS_PER_SEC; }

 private:
  double& sum_;
  std::clock_t start_ = std::clock();
};

void printShape(std::size_t samples) {
  WikiLoad load;
  Records records;
  std::map<StackId, int> seen;
  double depth = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    const auto& sample = records.samples.emplace_back(load.draw());
    ++seen[sample.stack];
    depth += static_cast<double>(load.dictionary().path(sample.stack).size());
  }
  const auto once = std::count_if(seen.begin(), seen.end(), [](auto s) { return s.second == 1; });
  const auto used = extract(load.dictionary(), records).dictionary;
  fmt::print(R"({{"functions": {}, "stacks": {}, "once": {}, "frames": {}, "depth": {}}})",
             used.functions.size() - 1, seen.size(), once, used.stacks.size() - 1,
             depth / static_cast<double>(samples));
}

// One host of 64 workers. First come whole minutes, which are rolled up to the same blocks as short
// segments would be. The last two minutes are as in life.
void fillHost(const std::string& folder, Second start, Second end, bool measures) {
  const auto store = openSqliteStore(folder, kRoomy);
  WikiLoad load;
  auto time = start;
  for (; time + 3min <= end; time += 1min) {
    store->append(load.segment({.start = time, .seconds = 60, .measures = measures}), {});
    store->maintain(time + 1min);
  }
  const auto live = static_cast<double>((end - time).count());
  double appending = 0;
  double maintaining = 0;
  std::uint64_t segmentBytes = 0;
  for (; time < end; time += 4s) {
    const auto profile = load.segment({.start = time, .measures = measures});
    segmentBytes += time + 4s < end ? 0 : encodeSegment("", 0, profile).size();
    {
      const Charge charge(appending);
      store->append(profile, {});
    }
    const Charge charge(maintaining);
    store->maintain(time + 4s);
  }
  fmt::print(R"({{"segment_bytes": {}, "append": {}, "maintain": {}}})", segmentBytes,
             appending / live, maintaining / live);
}

// The same for the large application, as in life throughout and until its hour is rolled up.
void fillLarge(const std::string& folder, Second start, Second end) {
  const auto store = openSqliteStore(folder, kRoomy);
  LargeLoad load;
  double appending = 0;
  double maintaining = 0;
  for (auto time = start; time < end; time += 4s) {
    const auto profile = load.segment(time);
    {
      const Charge charge(appending);
      store->append(profile, {});
    }
    const Charge charge(maintaining);
    store->maintain(time + 4s);
  }
  {
    const Charge charge(maintaining);
    store->maintain(start + 2h);
  }
  const auto live = static_cast<double>((end - start).count());
  fmt::print(R"({{"append": {}, "maintain": {}}})", appending / live, maintaining / live);
}

// 200 hosts of 4 workers. The time before `full` has one sample in 200.
void fillFleet(const std::string& folder, Second start, Second full, Second end) {
  constexpr int kHosts = 200;
  const auto store = openSqliteStore(folder, kRoomy);
  WikiLoad load;
  std::uint64_t sequence = 0;
  const auto send = [&](int host, WikiLoad::Span span) {
    span.host = fmt::format("web{}", host);
    span.workers = 4;
    auto blob = encodeSegment(span.host, ++sequence, load.segment(span));
    store->receive({span.host, span.start}, {checkSegment(std::move(blob), [](Context&) {})});
  };
  for (auto time = start; time < full; time += 10min) {
    const auto length = std::min<seconds>(10min, full - time);
    for (int host = 0; host < kHosts; ++host) {
      send(host, {.start = time, .seconds = static_cast<int>(length.count()), .thinning = 200});
    }
    store->maintain(time + length);
  }
  for (auto time = full; time < end; time += 1s) {
    for (auto host = time.time_since_epoch().count() % 4; host < kHosts; host += 4) {
      send(static_cast<int>(host), {.start = time - 3s});
    }
    store->maintain(time - 3s);
  }
}

// Moves the totals in an hour's file, which have their times inside, and counts each that often.
void moveTotals(const std::string& path, seconds by, int times) {
  const SQLite::Database database(path, SQLite::OPEN_READWRITE);
  HourReader reader(database);
  Dictionary names;
  reader.addContexts(names);
  for (const auto& block : reader.blocksWhere("kind <= ?", indexOf(BlockKind::kTotals))) {
    Stacks none;
    const auto records = decodeRecords(reader.content(block), names, none);
    Tally moved;
    const auto add = [&](const auto& list) {
      for (auto record : list) {
        record.time += by;
        moved.add(record);
      }
    };
    for (int i = 0; i < times; ++i) {
      add(records.samples);
      add(records.requestTotals);
    }
    Sql(database, "UPDATE contents SET content = ? WHERE id = ?",
        encodeRecords(names, {}, moved.take()), block.id)
        .exec();
  }
}

}  // namespace
}  // namespace hotframe

int main(int argc, char** argv) {
  using namespace hotframe;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto time = [&](std::size_t i) { return Second(seconds(std::stoll(words.at(i)))); };
  try {
    if (words.at(0) == "shape") {
      printShape(std::stoull(words.at(1)));
    } else if (words.at(0) == "age") {
      const auto store = openSqliteStore(words.at(1), kRoomy);
      store->maintain(time(2));
      fmt::print(R"({{"bytes": {}}})", store->summary().bytes);
    } else if (words.at(0) == "move") {
      moveTotals(words.at(1), time(2).time_since_epoch(), std::stoi(words.at(3)));
      fmt::print("{{}}");
    } else if (words.at(0) == "fleet") {
      fillFleet(words.at(1), time(2), time(3), time(4));
    } else if (words.at(0) == "large") {
      fillLarge(words.at(1), time(2), time(3));
    } else {
      fillHost(words.at(1), time(2), time(3), words.at(0) == "measures");
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "store_costs: {}\nRun it through tests/bench/store.py.\n", error.what());
    return 1;
  }
}
