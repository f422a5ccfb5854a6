// Projections against sums that are worked out sample by sample.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "daemon/profile/projections/code_sums.h"
#include "daemon/query/code/found_tree.h"
#include "daemon/store/scan/scan.h"
#include "daemon/store/sqlite/database.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "tests/unit/agent/scratch_folder.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;
using Sums = std::map<std::string, std::int64_t>;

constexpr Second kHourStart{std::chrono::hours(490'000)};

// Few functions that call each other at random, so that recursion is common and most stacks are
// rare. `favourite` gets a third of the calls. Function 0 is built in. One sample in twenty
// is `outlier` times as heavy.
Profile tangle(unsigned seed, Second time, int samples, unsigned favourite = 1,
               std::int64_t outlier = 1) {
  std::mt19937 random(seed);
  Interner names;
  Records records;
  for (int i = 0; i < samples; ++i) {
    StackId stack{};
    bool isBuiltIn = false;
    for (auto depth = 1 + random() % 12; depth > 0; --depth) {
      const auto number = stack == StackId{} ? 1 : random() % 3 == 0 ? favourite : random() % 12;
      isBuiltIn = number == 0;
      const auto function =
          names.intern(isBuiltIn ? Function{.name = "f0", .kind = FunctionKind::kInternal}
                                 : Function{"f" + std::to_string(number), "a.php"});
      stack = names.intern(
          Frame{stack, function, isBuiltIn ? 0 : 1 + static_cast<std::uint32_t>(random() % 3)});
    }
    records.samples.push_back(
        {time, names.intern(Context{"shop", i % 2 == 0 ? "/a" : "/b"}), stack,
         isBuiltIn ? OpcodeId{} : names.intern(std::string(i % 3 == 0 ? "ADD" : "MUL")),
         ThreadState::kCpu,
         Amount((i % 20 == 0 ? outlier : 1) * 10'000'000 + static_cast<int>(random() % 2)), 1});
  }
  return {names.take(), std::move(records)};
}

std::string placeOf(const Dictionary& names, FunctionId function, std::uint32_t line) {
  return names.functions[function].name + ":" + std::to_string(line);
}

// A sample counts once in each row that any of its frames is in.
Sums expectedRows(const std::vector<Profile>& profiles) {
  Sums sums;
  for (const auto& [names, records] : profiles) {
    for (const auto& sample : records.samples) {
      std::set<std::string> rows;
      std::string line;
      std::string caller;
      for (const auto stack : names.path(sample.stack)) {
        const auto& function = names.leaf(stack);
        rows.insert(caller.empty() ? "" : "direct " + caller + " " + function.name);
        caller = function.name;
        if (function.kind == FunctionKind::kUser) {
          rows.insert(line.empty() ? "" : "total " + line + " " + function.name);
          line = placeOf(names, names.stacks[stack].function, names.stacks[stack].line);
          rows.insert("total " + line + " ");
        }
      }
      rows.insert("self " + line + " " + (caller == "f0" ? caller : names.opcodes[sample.opcode]));
      rows.erase("");
      for (const auto& row : rows) {
        sums[row] += sample.weight.count();
      }
    }
  }
  return sums;
}

Sums rowsIn(const Source& source) {
  CodeSums projection(CodeSums::By::kCall);
  source.project({}, projection);
  const auto& names = projection.dictionary();
  Sums sums;
  for (const auto& row : projection.rows()) {
    const auto place =
        placeOf(names, row.function, row.line) + " " + names.functions[row.callee].name;
    sums["self " + place + names.opcodes[row.opcode]] += row.self.count();
    sums["total " + place] += row.total.count();
    sums["direct " + names.functions[row.function].name + " " + names.functions[row.callee].name] +=
        row.direct.count();
  }
  std::erase_if(sums, [](const auto& row) { return row.second == 0; });
  return sums;
}

// Every call that is there is exact, and every call with the share is there.
void checkTree(const Source& source, const std::vector<Profile>& profiles, const TreeShape& shape) {
  Sums totals;
  Sums selves;
  for (const auto& [names, records] : profiles) {
    for (const auto& sample : records.samples) {
      std::string path;
      totals[path] += sample.weight.count();
      for (const auto stack : names.path(sample.stack)) {
        totals[path += names.leaf(stack).name + ";"] += sample.weight.count();
      }
      selves[path] += sample.weight.count();
    }
  }
  const auto found = findTree(source, {}, shape);
  std::vector<std::string> paths;
  for (const auto& node : found.crown.tree.nodes) {
    const auto& name = found.profile.dictionary.functions[FunctionId{node.function}].name;
    const auto& path = paths.emplace_back(paths.empty() ? "" : paths[node.parent] + name + ";");
    ASSERT_EQ(node.total.count(), totals[path]) << path;
    ASSERT_EQ(node.self.count(), selves[path]) << path;
  }
  const std::set shown(paths.begin(), paths.end());
  for (const auto& [path, total] : totals) {
    ASSERT_TRUE(static_cast<double>(total) < shape.share * static_cast<double>(totals[""]) ||
                shown.contains(path))
        << path;
  }
  EXPECT_EQ(shown.size() < totals.size(), found.crown.cut > Amount{});
}

// Counts how often it is asked.
class Pieces final : public Source {
 public:
  explicit Pieces(const std::vector<Profile>& profiles) : profiles_(profiles) {}

  Selection aggregate(const Selector& selector, Grouping grouping) const override {
    ++passes;
    Scan scan(selector, grouping);
    for (const auto& profile : profiles_) {
      scan.add(profile);
    }
    return scan.finish();
  }
  Selection findRequests(const RequestSearch& /*search*/) const override { return {}; }
  Period period() const override { return {}; }

  mutable int passes = 0;

 private:
  const std::vector<Profile>& profiles_;
};

TEST(CodeSums, CountRecursionOnceInLinesAndCalls) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const std::vector profiles{tangle(seed, kHourStart, 40), tangle(seed + 100, kHourStart, 40, 0)};
    ASSERT_EQ(rowsIn(Pieces(profiles)), expectedRows(profiles)) << seed;
  }
}

TEST(CutTree, IsExactWhateverComesWhen) {
  std::set<int> passes;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::vector<Profile> profiles;
    for (unsigned i = 0; i < 6; ++i) {
      profiles.push_back(tangle(seed * 10 + i, kHourStart,
                                seed % 2 == 0 ? 400 : 20 + 100 * static_cast<int>(i),
                                seed % 3 == 0 ? 1 + i : 1, 2000));
    }
    const Pieces source(profiles);
    checkTree(source, profiles,
              {.share = 0.002 * (1 + seed % 7),
               .wholeUpTo = seed % 5 == 0 ? SIZE_MAX : 100 * std::size_t{seed % 4}});
    passes.insert(source.passes);
  }
  EXPECT_EQ(passes, (std::set{1, 2}));
}

TEST(CutTree, StaysSmallAmongDeepStacksThatEachHaveOneSample) {
  Interner names;
  Records records;
  const auto root = names.intern(Frame{{}, names.intern(Function{"main", "a.php"})});
  for (int i = 0; i < 300; ++i) {
    auto stack = root;
    for (int depth = 0; depth < 20; ++depth) {
      stack = names.intern(Frame{stack, names.intern(Function{std::to_string(i), "a.php"})});
    }
    records.samples.push_back({kHourStart, names.intern(Context{}), stack, {}, {}, 10ms, 1});
  }
  const std::vector<Profile> profiles{{names.take(), std::move(records)}};
  const TreeShape shape{.share = 0.05, .wholeUpTo = 100};
  checkTree(Pieces(profiles), profiles, shape);
  // A large call keeps all its callees.
  EXPECT_LE(findTree(Pieces(profiles), {}, shape).crown.tree.nodes.size(), 302);
}

TEST(CutTree, IsRefusedBeforeOneBlockHasTakenItPastTheMemoryLimit) {
  Profile profile;
  auto& [names, records] = profile;
  const auto context = names.contexts.add({});
  const auto leaf = names.functions.add({"leaf", "a.php"});
  for (int i = 0; i < 3000; ++i) {
    auto stack = names.stacks.add({{}, names.functions.add({std::to_string(i), "a.php"})});
    for (int depth = 0; depth < 1000; ++depth) {
      stack = names.stacks.add({stack, leaf});
    }
    records.samples.push_back({kHourStart, context, stack, {}, {}, 10ms, 1});
  }
  CutTree tree({.wholeUpTo = SIZE_MAX});
  Scan scan({}, {.projection = &tree}, 100'000'000);
  EXPECT_THROW(scan.add(profile), QueryLimitError);
  EXPECT_LT(tree.bytes(), 300'000'000U);
}

TEST(CutTree, GoesDeeperUnderAChainOfCalls) {
  const std::vector profiles{tangle(1, kHourStart, 2000)};
  const auto whole = findTree(Pieces(profiles), {}, {});
  const auto part = findTree(Pieces(profiles), {}, {.under = {"f1", "f2"}});
  const auto& nodes = whole.crown.tree.nodes;
  const auto at = std::ranges::find_if(nodes, [&](const auto& node) {
    return node.parent == 1 &&
           whole.profile.dictionary.functions[FunctionId{node.function}].name == "f2";
  });
  ASSERT_NE(at, nodes.end());
  EXPECT_EQ(part.crown.tree.nodes[1].total, at->total);
  EXPECT_EQ(part.crown.tree.nodes[0].total - part.crown.tree.nodes[0].self, at->total);
}

// The last minute favours another function, so the first crown lacks calls that matter.
TEST(Digests, GiveTheAnswersOfTheirBlocks) {
  const agent::ScratchFolder folder;
  const auto store = openSqliteStore(folder.path(), {});
  const std::vector profiles{tangle(1, kHourStart, 42'000), tangle(2, kHourStart + 1min, 4'000, 5)};
  for (const auto& profile : profiles) {
    store->append(profile, {});
  }
  const auto expected = expectedRows(profiles);
  for (const auto now : {kHourStart + 30min, kHourStart + 70h}) {
    store->maintain(now);
    const auto hour = openSnapshot(folder.path() / "hours/2025-11-24T16Z.db", kHourVersion);
    EXPECT_EQ(scalar(hour, "SELECT count(*) FROM digests"), 1);
    EXPECT_EQ(rowsIn(*store), expected);
    checkTree(*store, profiles, {});
  }
}

}  // namespace
}  // namespace hotframe
