// Lines, calls and trees are the same from blocks, from their digests and from rows.
#include "daemon/profile/interner.h"
#include "daemon/profile/projections/code_sums.h"
#include "daemon/profile/projections/innermost_stacks.h"
#include "daemon/query/code/found_tree.h"
#include "tests/e2e/clickhouse/stores/both_stores.h"

namespace hotframe::clickhouse {
namespace {

using Sums = std::map<std::string, std::int64_t>;

constexpr Second kMinute = kMadeUpTime + 59min;

Sums projected(const Source& store, const Selector& selector) {
  CodeSums sums(CodeSums::By::kCall);
  const auto [all, partial, subset] = store.project(selector, sums);
  Sums facts{
      {"sampled", all.sampled().count()}, {"lost", all.lost().count()}, {"partial", partial}};
  const auto& names = sums.dictionary();
  for (const auto& row : sums.rows()) {
    const auto key = fmt::format("{}:{} {}{} ", names.functions[row.function].name, row.line,
                                 names.functions[row.callee].name, names.opcodes[row.opcode]);
    facts[key + "self"] += row.self.count();
    facts[key + "total"] += row.total.count();
    facts[key + "direct"] += row.direct.count();
  }
  const auto found = findTree(store, selector, {.share = 0.01});
  const auto& nodes = found.crown.tree.nodes;
  std::vector<std::string> paths;
  for (const auto& node : nodes) {
    const auto& name = found.profile.dictionary.functions[FunctionId{node.function}].name;
    paths.push_back(paths.empty() ? "" : paths[node.parent] + ";" + name);
    if (node.total > nodes[0].total / 100) {
      facts["call " + paths.back()] = node.total.count();
      facts["self of " + paths.back()] = node.self.count();
    }
  }
  return facts;
}

Facts innermostFrames(const Source& store, const Selector& selector) {
  InnermostStacks stacks({.step = 1h, .contextOf = [](const Context& context) {
                            return context.brief().withRoute(context.route);
                          }});
  const auto found = store.aggregate(selector, {.step = 1h, .hosts = false, .projection = &stacks});
  return factsOf(Selection{stacks.take(), found.partial});
}

// Enough frames for a digest.
Profile deepProfile(Second time) {
  std::mt19937 random(1);
  Interner names;
  std::array<FunctionId, 5> functions{};
  for (int i = 0; auto& function : functions) {
    function = names.intern(Function{fmt::format("deep_f{}", ++i), "deep.php"});
  }
  Records records;
  for (int i = 0; i < 1200; ++i) {
    StackId stack{};
    for (std::uint32_t depth = 0; depth < 100; ++depth) {
      stack = names.intern(Frame{stack, functions.at(random() % 5), 1 + depth % 2});
    }
    const Context context{"deep", i % 2 == 0 ? "/cart" : "/", {{"host", "web1"}}};
    records.samples.push_back({time + 1s * (i % 9),
                               names.intern(context),
                               stack,
                               {},
                               ThreadState::kCpu,
                               i < 4 ? 100s : 10ms,
                               1});
  }
  return {names.take(), std::move(records)};
}

class Projections : public BothStores {
 protected:
  void expectSame(const Source& store, const std::vector<Selector>& selectors) {
    for (const auto& selector : selectors) {
      const auto expected = projected(*sqlite_, selector);
      EXPECT_GT(expected.size(), 20);
      EXPECT_EQ(projected(store, selector), expected) << &selector - selectors.data();
      EXPECT_EQ(innermostFrames(store, selector), innermostFrames(*sqlite_, selector));
    }
  }
};

TEST_F(Projections, NeedOnlyBlocksAtEveryLevel) {
  skipToLater();
  receiveRound(kMinute);
  receive({segmentOf("deep", 1, deepProfile(kMinute + 2s))});
  receiveRound(kMinute + 30s);
  executeOnAll("TRUNCATE TABLE stacks");
  const Selector chosen{.route = "/cart", .state = ThreadState::kCpu, .focus = {Pattern("f[12]")}};
  const Selector host{.labels = {{"host", "web1"}}};
  const Selector bytes{.labels = {{"host", "web2"}}, .measure = "allocated"};
  expectSame(*clickhouse_, {{kMinute + 7s, kMinute + 95s}, {.service = "shop"}, chosen, bytes});
  clickhouse_->maintain(later_ + 2min);
  expectSame(*clickhouse_, {{kMinute + 7s, kMinute + 125s}, host, {.measure = "allocated"}});
  clickhouse_->maintain(later_ + 72h);
  EXPECT_EQ(number("SELECT count() FROM blocks WHERE level < 2"), 0);
  expectSame(*clickhouse_, {chosen, {.since = kMinute + 1min}, bytes});
  EXPECT_GT(sameSums({.service = "shop", .measure = {}}, {.stacks = true, .contexts = true}), 0);
  // The digest and the innermost frames alone answer.
  executeOnAll("RENAME TABLE blocks TO whole");
  executeOnAll("CREATE TABLE blocks AS whole");
  executeOnAll("INSERT INTO blocks SELECT * FROM whole WHERE part != 4");
  expectSame(*clickhouse_, {{.service = "deep"}, {.service = "deep", .labels = host.labels}});
  EXPECT_GT(sameFunctions({.service = "deep", .route = "/cart"}), 0);
  EXPECT_EQ(projected(*clickhouse_, {.service = "shop"})["partial"], 1);
}

TEST_F(Projections, ReadRowsInSlicesUntilThoseHaveBecomeBlocks) {
  skipToLater();
  for (int i = 0; i < 3; ++i) {
    receiveRound(kMinute);
  }
  executeOnAll("TRUNCATE TABLE blocks");
  receiveRound(kMinute);
  // Room for a few dozen stacks at once.
  const auto small = open(kKeepAll, {.bytes = 2'000'000});
  const Selector chosen{.route = "/cart", .focus = {Pattern("f[12]")}};
  expectSame(*small, {{}});
  expectSame(*clickhouse_, {chosen, {.labels = {{"host", "web1"}}}});
  EXPECT_GT(sameFunctions(chosen), 0);
  clickhouse_->maintain(later_ + 2min);
  expectSame(*clickhouse_, {{.labels = {{"host", "web1"}}}});
  // Two daemons have both made them.
  executeOnAll("RENAME TABLE blocks TO first");
  executeOnAll("CREATE TABLE blocks AS first");
  clickhouse_->maintain(later_ + 2min);
  executeOnAll("INSERT INTO blocks SELECT * FROM first");
  executeOnAll("TRUNCATE TABLE stacks");
  expectSame(*clickhouse_, {{}, chosen, {.since = kMinute + 1min, .measure = "allocated"}});
  clickhouse_->maintain(later_ + 72h);
  expectSame(*clickhouse_, {{}});
}

TEST_F(Projections, KnowPackagesMethodsAndOwnCode) {
  Interner names;
  StackId stack{};
  Records records;
  for (const std::string file :
       {"index.php", "vendor/a/b/x.php", "src/y.php", "vendor/c/d/z.php"}) {
    stack = names.intern(
        Frame{stack, names.intern(Function{file.substr(file.size() - 5, 1), file}), 3});
    for (const auto* method : {"GET", "POST"}) {
      records.samples.push_back(
          {kMinute,
           names.intern(Context{"shop", "/cart", {{"host", "a"}, {"http.method", method}}}), stack,
           names.intern(std::string("ADD")), ThreadState::kCpu, 10ms, 1});
    }
  }
  receive({segmentOf("a", 1, {names.take(), std::move(records)})});
  const std::vector<std::pair<Selector, Duration>> cases{
      {{.route = "POST /cart"}, 40ms},
      {{.focus = {Pattern("^a/b$")}}, 60ms},
      {{.focus = {Pattern("^application$")}, .ignore = {Pattern("^src/")}}, 40ms},
      {{.focus = {Pattern("^c/d$")}, .own = true}, 20ms}};
  for (const bool hasBlocks : {true, false}) {
    for (const auto& [selector, time] : cases) {
      EXPECT_EQ(clickhouse_->aggregate(selector, {}).profile.sampledTime(), time) << hasBlocks;
      EXPECT_EQ(projected(*clickhouse_, selector), projected(*sqlite_, selector)) << hasBlocks;
    }
    EXPECT_EQ(sameSums({.own = true}, {.stacks = true}), 4);
    executeOnAll("TRUNCATE TABLE blocks");
  }
}

TEST_F(Projections, TellManyServicesApart) {
  auto profile = madeUpProfile(1, kMinute, 400);
  for (int i = 0; auto& sample : profile.records.samples) {
    sample.context = profile.dictionary.contexts.add({fmt::format("s{}", i++ % 80)});
  }
  receive({segmentOf("a", 1, profile)});
  EXPECT_EQ(number("SELECT count() FROM blocks WHERE part = 3 AND block_id < 0x100000000"), 65);
  expectSame(*clickhouse_, {{}, {.service = "s1"}, {.service = "s79"}});
}

}  // namespace
}  // namespace hotframe::clickhouse
