// What an hour keeps beside its blocks gives the answers of the samples themselves.
#include "daemon/profile/projections/code_sums.h"
#include "daemon/query/code/found_tree.h"
#include "daemon/store/profile_source.h"
#include "daemon/store/sqlite/database.h"
#include "tests/unit/store/store_fixture.h"

namespace hotframe {
namespace {

// Enough frames for a digest. A few stacks have most of the time. The route /a has two contexts.
Profile deepProfile() {
  std::mt19937 random(1);
  Interner names;
  std::array<FunctionId, 8> functions{};
  for (int i = 0; auto& function : functions) {
    function = names.intern(Function{"f" + std::to_string(++i), "a.php"});
  }
  Records records;
  for (int i = 0; i < 1500; ++i) {
    StackId stack{};
    for (std::uint32_t depth = 0; depth < 100; ++depth) {
      stack = names.intern(Frame{stack, functions.at(random() % 8), 1 + depth / 2});
    }
    const Context context{"shop", i % 3 == 0 ? "/b" : "/a", {{"part", std::to_string(i % 3)}}};
    records.samples.push_back(
        {kMadeUpTime, names.intern(context), stack, {}, ThreadState::kCpu, i < 9 ? 100s : 10ms, 1});
  }
  return {names.take(), std::move(records)};
}

// The calls that a tree of that shape has to have.
Lines largeCalls(const Source& source, const Selector& selector, const TreeShape& shape = {}) {
  const auto found = findTree(source, selector, shape);
  const auto& nodes = found.crown.tree.nodes;
  Lines lines{{"partial", {found.partial}}};
  std::vector<std::string> paths;
  for (const auto& node : nodes) {
    const auto& name = found.profile.dictionary.functions[FunctionId{node.function}].name;
    paths.push_back(paths.empty() ? "" : paths[node.parent] + ";" + name);
    if (node.total >= scaled(nodes[0].total, shape.share)) {
      lines[paths.back()] = {static_cast<std::uint64_t>(node.self.count()),
                             static_cast<std::uint64_t>(node.total.count())};
    }
  }
  return lines;
}

TEST_F(SqliteStore, AnswersAboutAnHoursRouteFromItsDigest) {
  const auto profile = deepProfile();
  const ProfileSource model(profile);
  const auto store = open();
  store->append(profile, {});
  store->maintain(kMadeUpTime + 72h);
  const auto expectSame = [&](const Selector& selector, const TreeShape& shape = {}) {
    const auto expected = largeCalls(model, selector, shape);
    EXPECT_GT(expected.size(), 8);
    EXPECT_EQ(largeCalls(*store, selector, shape), expected);
    EXPECT_EQ(linesOf(store->functionTimes(selector)), linesOf(model.functionTimes(selector)));
  };
  const Selector partOfARoute{.labels = {{"part", "1"}}};
  expectSame(partOfARoute);
  expectSame(partOfARoute, {.depth = 3});

  SQLite::Database(hourFiles().at(0), SQLite::OPEN_READWRITE)
      .exec("UPDATE contents SET content = x'00' WHERE id IN (SELECT id FROM digests)");
  expectSame({.route = "/a"});
  expectSame({.route = "/b"});
  expectSame({});
  EXPECT_TRUE(store->functionTimes(partOfARoute).partial);
}

TEST_F(SqliteStore, KeepsTimelinesWhenTheyShareADictionary) {
  auto profile = deepProfile();
  auto& [names, records] = profile;
  for (int i = 0; i < 120; ++i) {
    auto& request = records.requests.emplace_back(
        Request{.id = std::to_string(i),
                .context = names.contexts.add({"shop", "/" + std::to_string(i)}),
                .start = kMadeUpTime,
                .wall = 1s + 1ms * i});
    for (int step = 0; step < 8; ++step) {
      request.steps.push_back(
          {kMadeUpTime + 10ms * step, 10ms, records.samples[(i + step) % 16].stack});
    }
  }
  records.samples.resize(1);
  const RequestSearch all{.limit = 1000, .timelines = true};
  const auto inOrder = [&](const Source& source) {
    const auto found = source.findRequests(all).profile;
    return extract(found.dictionary, found.records);
  };
  const auto store = open();
  const auto bytes = [&] {
    return scalar(openSnapshot(hourFiles().at(0), kHourVersion),
                  "SELECT sum(length(request)) FROM requests");
  };
  store->append(profile, {});
  store->maintain(kMadeUpTime + 1min);
  const auto before = inOrder(*store);
  const auto bytesBefore = bytes();
  ASSERT_EQ(before.records.requests.size(), 120);
  store->maintain(kMadeUpTime + 2h);
  EXPECT_LT(bytes(), bytesBefore);
  EXPECT_EQ(inOrder(*store), before);

  // One that comes later does without it.
  store->append(madeUpProfile(7), {});
  store->maintain(kMadeUpTime + 3h);
  const auto found = store->findRequests(all);
  EXPECT_FALSE(found.partial);
  EXPECT_EQ(found.profile.records.requests.size(), 121);
}

TEST(CodeSums, AddUpRowsInAnyOrder) {
  std::mt19937 random(1);
  CodeSums sums(CodeSums::By::kCall);
  std::vector<FunctionId> functions(300);
  for (int i = 0; auto& function : functions) {
    function = sums.siteOf(Function{"f" + std::to_string(++i), "a.php"}).function;
  }
  std::map<std::pair<FunctionId, std::uint32_t>, std::int64_t> expected;
  for (std::size_t batch = 1; batch <= 30; ++batch) {
    std::vector<CodeRow> rows(3000);
    for (auto& row : rows) {
      row = {functions[random() % (10 * batch)], static_cast<std::uint32_t>(random() % 200)};
      row.total = Amount(1 + static_cast<int>(random() % 9));
      expected[{row.function, row.line}] += row.total.count();
    }
    sums.addRows(rows);
  }
  ASSERT_EQ(sums.rows().size(), expected.size());
  for (auto wanted = expected.begin(); const auto& row : sums.rows()) {
    ASSERT_EQ(std::pair(row.function, row.line), wanted->first);
    ASSERT_EQ(row.total.count(), wanted++->second);
  }
}

}  // namespace
}  // namespace hotframe
