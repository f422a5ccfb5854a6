// A store in a folder of its own, data to put in it, and answers in a form that can be compared.
#pragma once

#include <gtest/gtest.h>

#include "daemon/store/sqlite/sqlite_store.h"
#include "tests/unit/agent/scratch_folder.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe {

using namespace std::chrono_literals;

// The queue ages by the real clock as well, which is not the clock of these tests.
inline constexpr Duration kForever = std::chrono::years(100);

class SqliteStore : public testing::Test {
 protected:
  std::unique_ptr<Store> open(Retention retention = {}) {
    return openSqliteStore(folder_.path(), retention);
  }
  std::vector<std::filesystem::path> hourFiles() const {
    std::vector<std::filesystem::path> files(
        std::filesystem::directory_iterator(folder_.path() / "hours"), {});
    std::sort(files.begin(), files.end());
    return files;
  }

  agent::ScratchFolder folder_;
};

inline Profile profileOfUser(const std::string& user, unsigned seed, Second time, int samples) {
  auto profile = madeUpProfile(seed, time, samples);
  profile.dictionary.contexts.clear();
  profile.dictionary.contexts.add({"shop", "/cart", {{"host", "web1"}, {"uid", user}}});
  return profile;
}

// With several services, hosts and routes, over five seconds.
inline Profile variedProfile(std::uint64_t seed, Second time, int samples) {
  auto profile = madeUpProfile(static_cast<unsigned>(seed), time, samples);
  std::mt19937 random(seed);
  auto& contexts = profile.dictionary.contexts;
  for (int i = 0; i < 8; ++i) {
    contexts.add({i % 2 == 0 ? "shop" : "blog",
                  "/" + std::to_string(i / 2 % 2),
                  {{"host", "web" + std::to_string(i / 4)}}});
  }
  const auto vary = [&](auto& records) {
    for (auto& record : records) {
      record.time += 1s * (random() % 5);
      record.context = static_cast<ContextId>(1 + random() % (contexts.size() - 1));
    }
  };
  vary(profile.records.samples);
  vary(profile.records.losses);
  vary(profile.records.requestTotals);
  vary(profile.records.speeds);
  return profile;
}

// The nth of a series that goes through the hours quickly. Each holds one second under "main", and
// half of them cross into the next minute or hour.
inline Profile countedProfile(std::uint64_t n) {
  auto profile = variedProfile(n, kMadeUpTime - 2s + 150s * n, 10);
  auto& names = profile.dictionary;
  const auto root = names.stacks.add({{}, names.functions.add({"main"})});
  for (auto& sample : profile.records.samples) {
    sample.weight = 100ms;
    sample.stack = names.stacks.add({root, names.stacks[sample.stack].function});
  }
  return profile;
}

// How many of those a store holds, by each kind of its blocks. Only whole ones add up to seconds.
inline std::vector<std::uint64_t> segmentsCounted(const Source& store) {
  std::vector<Duration> sums;
  for (const auto grouping : {Grouping{}, Grouping{.contexts = true}, Grouping{.stacks = true},
                              Grouping{.stacks = true, .step = 1s}}) {
    const auto answer = store.aggregate({}, grouping);
    EXPECT_FALSE(answer.partial);
    sums.push_back(answer.profile.sampledTime());
  }
  sums.emplace_back();
  for (const auto& time : store.functionTimes({}).functions) {
    sums.back() += time.self.time();
  }
  std::vector<std::uint64_t> counts;
  counts.reserve(sums.size());
  for (const auto sum : sums) {
    counts.push_back(sum / 1s);
  }
  return counts;
}

using Lines = std::map<std::string, std::vector<std::uint64_t>>;

inline void addToLine(Lines& lines, const std::string& key, std::vector<std::uint64_t> amounts) {
  auto& sums = lines[key];
  sums.resize(amounts.size());
  std::transform(sums.begin(), sums.end(), amounts.begin(), sums.begin(), std::plus<>());
}

inline Lines linesOf(const Profile& profile) {
  const auto& names = profile.dictionary;
  const auto keyOf = [&](const auto& record) {
    const auto& context = names.contexts[record.context];
    return std::to_string(record.time.time_since_epoch().count()) + " " + context.service +
           context.route + " " + std::string(context.label("host")) + " ";
  };
  const auto ns = [](Amount time) { return static_cast<std::uint64_t>(time.count()); };
  Lines lines;
  for (const auto& sample : profile.records.samples) {
    auto key = keyOf(sample) + std::string(nameOf(sample.state)) + names.opcodes[sample.opcode];
    for (const auto stack : names.path(sample.stack)) {
      key += ";" + names.leaf(stack).name + ":" + std::to_string(names.stacks[stack].line);
      key += nameOf(names.stacks[stack].tier);
    }
    addToLine(lines, key, {ns(sample.weight), sample.ticks});
  }
  for (const auto& loss : profile.records.losses) {
    addToLine(lines, keyOf(loss) + std::string(describe(loss.cause).name),
              {ns(loss.weight), loss.requests});
  }
  for (const auto& total : profile.records.requestTotals) {
    const auto& stats = total.stats;
    addToLine(
        lines, keyOf(total) + "requests",
        {stats.count, ns(stats.wall), ns(stats.cpu), ns(stats.longest), ns(stats.percentile(0.5))});
  }
  for (const auto& speed : profile.records.speeds) {
    addToLine(lines, keyOf(speed) + "speed", {ns(speed.cpu), ns(speed.work), ns(speed.error)});
  }
  return lines;
}

inline Lines linesOf(const FunctionTimes& times) {
  auto lines = linesOf(times.profile);
  for (const auto& row : times.functions) {
    addToLine(lines, times.profile.dictionary.functions[row.function].name,
              {static_cast<std::uint64_t>(row.self.count()),
               static_cast<std::uint64_t>(row.total.count())});
  }
  return lines;
}

}  // namespace hotframe
