// An SQLite store and a ClickHouse store that get the same data and the same questions.
// HOTFRAME_TEST_SHARDS has the servers' addresses, with spaces between them.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <iterator>
#include <sstream>

#include "daemon/clickhouse/clickhouse_store.h"
#include "daemon/clickhouse/commit.h"
#include "daemon/clickhouse/shard.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "daemon/text/timestamp.h"
#include "tests/unit/agent/scratch_folder.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe::clickhouse {

using namespace std::chrono_literals;

inline constexpr Retention kKeepAll{.age = std::chrono::years(100)};

// What an answer holds, whatever its order and its numbering: amounts by all that is kept apart.
using Facts = std::map<std::string, std::vector<std::uint64_t>>;

inline std::string textOf(const Function& function) {
  return fmt::format("{}|{}|{}|{}|{}", function.name, function.file, function.className,
                     function.firstLine, indexOf(function.kind));
}

inline std::string textOf(const Dictionary& names, StackId stack) {
  std::string text;
  for (const auto at : names.path(stack)) {
    const auto& frame = names.stacks[at];
    text += fmt::format(";{}:{}{}", textOf(names.leaf(at)), frame.line, nameOf(frame.tier));
  }
  return text;
}

// What the grouping lets a store leave out is left out.
inline Facts factsOf(const Selection& answer, Grouping grouping = {}) {
  const auto& names = answer.profile.dictionary;
  const auto& records = answer.profile.records;
  Facts facts{{"partial", {answer.partial}}};
  const auto add = [&](Second time, ContextId id, const std::string& what, auto... amounts) {
    const auto& context = names.contexts[id];
    auto key = fmt::format("{} {} {} {}", time.time_since_epoch().count(), context.service,
                           context.route, context.measure.name);
    for (const auto& [label, value] : context.labels) {
      key += label == "host" && !grouping.hosts ? "" : fmt::format(" {}={}", label, value);
    }
    auto& sums = facts[key + " " + what];
    sums.resize(sizeof...(amounts));
    auto sum = sums.begin();
    ((*sum++ += static_cast<std::uint64_t>(amounts)), ...);
    return &sums;
  };
  for (const auto& sample : records.samples) {
    add(sample.time, sample.context,
        fmt::format("{} {} {}", nameOf(sample.state), names.opcodes[sample.opcode],
                    textOf(names, sample.stack)),
        sample.weight.count(), sample.ticks);
  }
  for (const auto& loss : records.losses) {
    add(loss.time, loss.context, std::string(describe(loss.cause).name), loss.weight.count(),
        loss.requests);
  }
  for (const auto& [time, context, stats] : records.requestTotals) {
    add(time, context, "requests", stats.count, stats.errors, stats.wall.count(),
        stats.cpu.count());
    auto& most = *add(time, context, "most", 0, 0);
    most = {std::max<std::uint64_t>(most[0], stats.longest.count()),
            std::max(most[1], stats.peakMemoryBytes)};
    for (const auto& [bucket, count] :
         grouping.histograms ? stats.histogram : RequestStats().histogram) {
      add(time, context, fmt::format("bucket {}", bucket), count);
    }
  }
  for (const auto& [time, context, cpu, work, error] : records.speeds) {
    add(time, context, "speed", cpu.count(), work.count(), error.count());
  }
  for (std::size_t place = 0; const auto& request : records.requests) {
    auto what = fmt::format("request {}: {} {} {} {}", ++place, request.id, request.method,
                            request.traceId, request.spanId);
    for (const auto& step : request.steps) {
      what += fmt::format(" {} {} {} {}", step.start.time_since_epoch().count(),
                          step.weight.count(), nameOf(step.state), textOf(names, step.stack));
    }
    add({}, request.context, what, request.status, request.pid,
        request.start.time_since_epoch().count(), request.wall.count(), request.cpu.count(),
        request.peakMemoryBytes, request.draw, request.omitted.count(), indexOf(request.outcome()));
  }
  return facts;
}

inline Facts factsOf(const FunctionTimes& answer) {
  auto facts = factsOf(answer, {.histograms = false});
  for (const auto& row : answer.functions) {
    auto& times = facts[textOf(answer.profile.dictionary.functions[row.function])];
    times.insert(times.end(), {static_cast<std::uint64_t>(row.self.count()),
                               static_cast<std::uint64_t>(row.total.count())});
  }
  return facts;
}

// Over 100 seconds, with several services, routes and labels, two measures, and two functions of
// one name.
inline Profile hostProfile(unsigned seed, Second time, const std::string& host) {
  auto profile = madeUpProfile(seed, time, 30);
  auto& [names, records] = profile;
  std::mt19937 random(seed);
  const auto first = names.contexts.size();
  for (int i = 0; i < 4; ++i) {
    Context context{i % 2 == 0 ? "shop" : "blog", i < 2 ? "/cart" : "", {{"host", host}}};
    if (i != 3) {
      context.setLabel("version", std::to_string(seed % 2));
    }
    names.contexts.add(context);
  }
  auto namesake = names.leaf(records.samples[0].stack);
  namesake.firstLine += 7;
  records.samples[1].stack = names.stacks.add(
      {records.samples[0].stack, names.functions.add(namesake), 9, JitTier::kTrace});
  const auto vary = [&](auto& list) {
    for (auto& record : list) {
      record.time += 1s * (random() % 100);
      record.context = static_cast<ContextId>(first + random() % 4);
    }
  };
  vary(records.samples);
  vary(records.losses);
  vary(records.requestTotals);
  vary(records.speeds);
  // A third of the samples and all losses come once more, as bytes.
  const auto addBytes = [&](auto& list, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      auto record = list[i];
      auto context = profile.dictionary.contexts[record.context];
      context.measure = {"allocated", Measure::Of::kBytes};
      record.context = profile.dictionary.contexts.add(context);
      record.weight = Amount(1 + random() % 1000);
      list.push_back(record);
    }
  };
  addBytes(records.samples, records.samples.size() / 3);
  addBytes(records.losses, records.losses.size());
  records.requestTotals[0].stats.errors = seed % 2;
  auto& request = records.requests[0];
  request.context = static_cast<ContextId>(first + seed % 2);
  request.method = "GET";
  request.status = 200 + seed;
  request.omitted = Duration(seed);
  request.ending = seed <= indexOf(Outcome::kKilled) ? Outcome{seed} : Outcome::kOk;
  request.steps.insert(request.steps.begin(), {request.start, {}, records.samples[1].stack});
  request.steps.push_back(
      {request.start - 1ms, 2ms, records.samples[2].stack, records.samples[2].state});
  return profile;
}

inline CheckedSegment segmentOf(const std::string& origin, std::uint64_t sequence,
                                const Profile& profile) {
  return checkSegment(encodeSegment(origin, sequence, profile), [](Context&) {});
}

class BothStores : public testing::Test {
 protected:
  BothStores() {
    std::istringstream addresses(std::getenv("HOTFRAME_TEST_SHARDS"));
    options_.shards.assign(std::istream_iterator<std::string>(addresses), {});
    options_.url = fmt::format("clickhouse://{}/t{}", options_.shards.at(0), newStoreId());
    clickhouse_ = open();
    shards_ = openShards(options_);
  }

  std::unique_ptr<ClickHouseStore> open(Retention retention = kKeepAll, QueryLimits limits = {}) {
    return openStore(options_, "central", retention, limits, {.interval = {}, .patience = 5min});
  }

  void receive(const std::vector<CheckedSegment>& segments) {
    const HostRecord from{"web", currentSecond()};
    EXPECT_EQ(clickhouse_->receive(from, segments), sqlite_->receive(from, segments));
  }

  // A segment from each of five hosts.
  void receiveRound(Second time) {
    std::vector<CheckedSegment> segments;
    ++rounds_;
    for (unsigned i = 0; i < 5; ++i) {
      const auto host = fmt::format("web{}", i);
      segments.push_back(segmentOf(host, rounds_, hostProfile(rounds_ * 5 + i, time, host)));
    }
    receive(segments);
  }

  // Each returns how many facts the stores agree on.
  std::size_t sameSums(const Selector& selector, Grouping grouping) {
    const auto expected = factsOf(sqlite_->aggregate(selector, grouping), grouping);
    EXPECT_EQ(factsOf(clickhouse_->aggregate(selector, grouping), grouping), expected);
    return expected.size() - 1;
  }
  std::size_t sameFunctions(const Selector& selector) {
    const auto expected = factsOf(sqlite_->functionTimes(selector));
    EXPECT_EQ(factsOf(clickhouse_->functionTimes(selector)), expected);
    return expected.size() - 1;
  }
  std::size_t sameRequests(const RequestSearch& search) {
    const auto expected = factsOf(sqlite_->findRequests(search));
    EXPECT_EQ(factsOf(clickhouse_->findRequests(search)), expected);
    return expected.size() - 1;
  }

  // One question for each data table.
  void expectSameEverywhere(const Selector& selector = {}, std::chrono::seconds step = {}) {
    EXPECT_GT(sameSums(selector, {.stacks = true, .contexts = true, .step = step, .speeds = true}),
              0);
    EXPECT_GT(sameSums(selector, {.stacks = true, .step = step}), 0);
    EXPECT_GT(sameFunctions(selector), 0);
    sameRequests({.selector = selector, .limit = 1000, .timelines = true});
  }

  // What arrives from now on does so in the hour `later_`.
  void skipToLater() {
    for (auto& shard : shards_) {
      auto& server = shard.server();
      commitSeconds(server, {Level::kSeconds, epochOf(later_), newCommitId()}, readHead(server),
                    {});
    }
  }

  void executeOnAll(const std::string& sql) {
    for (auto& shard : shards_) {
      shard.server().execute(sql);
    }
  }

  // Summed over the shards.
  std::uint64_t number(const std::string& sql) {
    std::uint64_t sum = 0;
    for (auto& shard : shards_) {
      sum += shard.server().select(sql, 5min).get<std::uint64_t>();
    }
    return sum;
  }

  // The start of an hour that the real clock does not reach during a test. Once the store has been
  // maintained at this time, its epochs move only when a test moves them.
  const Second later_ = std::chrono::floor<std::chrono::hours>(currentSecond()) + 3h;

  Options options_;
  agent::ScratchFolder folder_;
  std::unique_ptr<Store> sqlite_ = openSqliteStore(folder_.path(), kKeepAll);
  std::unique_ptr<ClickHouseStore> clickhouse_;
  std::deque<Shard> shards_;
  unsigned rounds_ = 0;
};

}  // namespace hotframe::clickhouse
