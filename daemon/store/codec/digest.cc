#include "daemon/store/codec/digest.h"

#include <algorithm>
#include <map>

#include "daemon/profile/hash_tables.h"
#include "daemon/profile/projections/code_sums.h"
#include "daemon/profile/projections/cut_tree.h"
#include "daemon/profile/projections/innermost_stacks.h"
#include "daemon/store/codec/columns.h"
#include "daemon/store/codec/stack_block.h"
#include "daemon/store/codec/walk_record.h"

namespace hotframe {
namespace {

// The orders are stored. An amount takes two columns: whole ticks, and what is left.
enum RowColumn : std::size_t {
  kRowHead,      // the tick, and how many rows there are
  kRowFunction,  // a step. The rows are in the order of their keys.
  kRowLine,      // a step within a function
  // For each line: 1 if it has a row of its own, and how many rows of opcodes and of callees
  // follow.
  kOwnRows,
  kOpcodeRows,
  kCalleeRows,
  kRowOpcode,                   // steps within a line
  kRowCallee,                   // less the row's function
  kRowSelf,                     // for each of those three kinds
  kRowTotal = kRowSelf + 6,     // of a callee
  kRowDirect = kRowTotal + 2,   // less the self and the total
  kLineTotal = kRowDirect + 2,  // less all the self and total amounts of the line's other rows
  kRowColumns = kLineTotal + 2
};

enum CrownColumn : std::size_t {
  kCrownHead,  // the tick, the cut, and how many nodes there are. They come depth first.
  kCrownRise,  // how many frames the last node is deeper than this one's caller
  // 0 if it is the function that its caller's function called the last time after the same sibling,
  // and else its number in the next column.
  kCrownIsNew,
  kCrownFunction,
  kCrownGenerated,
  kCrownSelf,
  kCrownHidden = kCrownSelf + 2,  // the total less the self weight and the callees' totals
  kCrownColumns = kCrownHidden + 2
};

constexpr std::size_t kRowKinds = 3;

std::size_t kindOf(const CodeRow& row) {
  return row.callee != FunctionId{} ? 2 : row.opcode != OpcodeId{} ? 1 : 0;
}

// Differences wrap around, so every amount comes back as it was.
std::uint64_t bitsOf(Amount amount) { return amount.count(); }

void putAmount(ColumnWriter& out, std::size_t column, std::uint64_t bits, std::int64_t tick) {
  out.putSigned(column, static_cast<std::int64_t>(bits) / tick);
  out.putSigned(column + 1, static_cast<std::int64_t>(bits) % tick);
}

[[gnu::always_inline]] inline Amount getAmount(ColumnReader& in, std::size_t column,
                                               std::uint64_t tick, std::uint64_t base = 0) {
  return weightOf(in.getSigned(column), tick, base + in.getSigned(column + 1));
}

// They are in the order of their keys.
std::string encodeCodeRows(const std::vector<CodeRow>& rows, std::int64_t tick) {
  ColumnWriter out(kRowColumns);
  out.put(kRowHead, tick);
  out.put(kRowHead, rows.size());
  CodeRow before;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end = std::find_if(first, rows.end(), [&](const CodeRow& row) {
      return row.function != first->function || row.line != first->line;
    });
    out.put(kRowFunction, indexOf(first->function) - indexOf(before.function));
    out.put(kRowLine, first->line - (first->function == before.function ? before.line : 0));
    for (std::size_t kind = 0; kind < kRowKinds; ++kind) {
      out.put(kOwnRows + kind,
              std::count_if(first, end, [&](const CodeRow& row) { return kindOf(row) == kind; }));
    }
    before = *first;
    std::uint64_t parts = 0;
    for (OpcodeId opcode{}; first != end; ++first) {
      const bool isCall = first->callee != FunctionId{};
      putAmount(out, kRowSelf + 2 * kindOf(*first), bitsOf(first->self), tick);
      const auto own = bitsOf(first->self) + (isCall ? bitsOf(first->total) : 0);
      parts += own;
      if (isCall) {
        out.putSigned(kRowCallee, std::int64_t{indexOf(first->callee)} - indexOf(first->function));
        putAmount(out, kRowTotal, bitsOf(first->total), tick);
        putAmount(out, kRowDirect, bitsOf(first->direct) - own, tick);
      } else if (first->opcode != OpcodeId{}) {
        out.put(kRowOpcode, indexOf(first->opcode) - indexOf(std::exchange(opcode, first->opcode)));
      }
    }
    if (before.callee == FunctionId{} && before.opcode == OpcodeId{}) {
      putAmount(out, kLineTotal, bitsOf(before.total) - parts, tick);
    }
  }
  return std::move(out).finish();
}

// What each function called last after each of its callees, the first after none.
class CallHabits {
 public:
  std::uint32_t& after(std::uint32_t caller, std::uint32_t sibling) {
    return next_[{caller, sibling}];
  }

 private:
  HashMap<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> next_;
};

struct OpenCall {
  std::uint32_t node = 0;
  std::uint32_t lastCallee = 0;  // a function
};

std::string encodeCrown(const Crown& crown, std::int64_t tick) {
  const auto& nodes = crown.tree.nodes;
  ColumnWriter out(kCrownColumns);
  out.put(kCrownHead, tick);
  out.put(kCrownHead, crown.cut.count());
  out.put(kCrownHead, nodes.size());
  const auto cutOff = crown.tree.cutOff();
  const auto putAmounts = [&](const CallTree::Node& node) {
    putAmount(out, kCrownSelf, bitsOf(node.self), tick);
    putAmount(out, kCrownHidden, bitsOf(cutOff[&node - nodes.data()]), tick);
  };
  putAmounts(nodes[0]);
  CallHabits habits;
  std::vector<OpenCall> path(1);
  std::uint32_t rise = 0;
  crown.tree.walk(
      [&](const CallTree::Node& node) {
        out.put(kCrownRise, std::exchange(rise, 0));
        auto& usual = habits.after(nodes[node.parent].function,
                                   std::exchange(path.back().lastCallee, node.function));
        const bool isNew = std::exchange(usual, node.function) != node.function;
        out.put(kCrownIsNew, isNew ? 1 : 0);
        if (isNew) {
          out.put(kCrownFunction, node.function);
        }
        out.put(kCrownGenerated, node.isGenerated() ? 1 : 0);
        putAmounts(node);
        path.emplace_back();
        return true;
      },
      [&](const CallTree::Node& /*node*/) {
        path.pop_back();
        ++rise;
      });
  return std::move(out).finish();
}

// One projection of a block, with its results in the hour's ids, which are in the same order.
class HourWalk {
 public:
  HourWalk(const std::vector<Frame>& blockSites, std::size_t frames, const Dictionary& hour,
           Projection& projection) {
    std::vector<Site> sites(1);
    for (const auto& frame : std::span(blockSites).subspan(1)) {
      const bool isSame = frame.function == functions_.back();
      auto site = isSame ? sites.back() : projection.siteOf(hour.functions[frame.function]);
      site.line = frame.line;
      site.tier = frame.tier;
      sites.push_back(site);
      functions_.resize(indexOf(site.function) + 1, frame.function);
    }
    walk = projection.begin(std::move(sites), frames);
  }

  FunctionId operator()(FunctionId function) const { return functions_[indexOf(function)]; }
  std::vector<CodeRow> operator()(std::vector<CodeRow> rows) const {
    for (auto& row : rows) {
      row.function = (*this)(row.function);
      row.callee = (*this)(row.callee);
    }
    return rows;
  }

  void finish() {
    walk->end();
    std::exchange(walk, {})->merge();
  }

  std::unique_ptr<Walk> walk;

 private:
  std::vector<FunctionId> functions_{FunctionId{}};
};

struct RouteShare {
  std::uint64_t ticks = 0;
  std::vector<ContextId> contexts;  // in order
};

// The largest first.
std::vector<RouteShare> routesIn(const std::vector<Sample>& samples, const Dictionary& names) {
  std::map<ContextId, std::uint64_t> ticks;
  for (const auto& sample : samples) {
    addTo(ticks[sample.context], sample.ticks);
  }
  std::map<std::string_view, RouteShare> byName;
  for (const auto& [context, own] : ticks) {
    auto& route = byName[names.contexts[context].route];
    addTo(route.ticks, own);
    route.contexts.push_back(context);
  }
  std::vector<RouteShare> routes;
  routes.reserve(byName.size());
  for (auto& [name, route] : byName) {
    routes.push_back(std::move(route));
  }
  std::ranges::stable_sort(routes, std::greater(), &RouteShare::ticks);
  return routes;
}

// A tree that keeps the calls with that share of one piece.
TreeShape crownShape(double share) { return {.share = 20 * share, .wholeUpTo = 0}; }

// All but the lines.
Digest digestOfTree(CutTree& tree, double share, HourWalk& walk, std::vector<ContextId> contexts,
                    std::int64_t tick) {
  walk.finish();
  auto crown = tree.take();
  crown.cut = std::max(scaled(crown.tree.nodes[0].total, share), Amount(1));
  for (auto& node : crown.tree.nodes) {
    node.function = indexOf(walk(FunctionId{node.function}));
  }
  std::ranges::sort(contexts);
  ColumnWriter out(1);
  out.put(0, contexts.size());
  for (ContextId before{}; const auto context : contexts) {
    out.put(0, indexOf(context) - indexOf(std::exchange(before, context)));
  }
  return {.contexts = std::move(out).finish(),
          .crown = encodeCrown(crown, tick),
          .functions = encodeCodeRows(walk(std::move(crown.functions)), tick)};
}

// Together they take at most that many bytes.
std::vector<Digest> digestRoutes(const std::vector<RouteShare>& routes, const WalkRecord& record,
                                 const std::vector<Frame>& sites, const Dictionary& names,
                                 std::int64_t tick, std::size_t room) {
  // A flame graph shows no smaller calls.
  constexpr double kShare = 4 * Crown::kShare;
  constexpr std::size_t kMostRoutes = 50;
  std::vector<Digest> digests;
  for (const auto& route : std::span(routes).first(std::min(routes.size(), kMostRoutes))) {
    std::vector<bool> isOwn(names.contexts.size());
    for (const auto context : route.contexts) {
      isOwn[indexOf(context)] = true;
    }
    CutTree tree(crownShape(kShare));
    HourWalk walk(sites, 0, names, tree);
    record.replay(isOwn, *walk.walk);
    auto digest = digestOfTree(tree, kShare, walk, route.contexts, tick);
    const auto bytes = digest.contexts.size() + digest.crown.size() + digest.functions.size();
    if (bytes > room) {
      break;
    }
    room -= bytes;
    digests.push_back(std::move(digest));
  }
  return digests;
}

std::string encodeInnermost(InnermostStacks& innermost, HourWalk& walk, Second start) {
  walk.finish();
  const auto [names, records] = innermost.take();
  Stacks stacks;
  for (auto frame : std::span(names.stacks.all()).subspan(1)) {
    frame.function = walk(frame.function);
    stacks.add(frame);
  }
  return encodeStackBlock(stacks, records.samples, start);
}

}  // namespace

DigestedBlock encodeWithDigest(const Stacks& stacks, const std::vector<Sample>& samples,
                               Second start, const Dictionary& names, DigestChoice choice) {
  constexpr std::size_t kFramesForASite = 16;
  constexpr std::size_t kFewestFrames = 100'000;
  CodeSums lines(CodeSums::By::kCall);
  CutTree tree(crownShape(Crown::kShare));
  InnermostStacks innermost({.step = std::chrono::seconds(1)});
  std::vector<HourWalk> walks;
  std::vector<RouteShare> routes;
  std::vector<Frame> routeSites;
  WalkRecord record;
  const auto walksFor = [&](const std::vector<Frame>& sites) {
    std::vector<Walk*> all;
    if (stacks.size() >=
        std::max(kFewestFrames, choice.onlyIfSmall ? kFramesForASite * sites.size() : 0)) {
      all.push_back(walks.emplace_back(sites, stacks.size(), names, lines).walk.get());
      all.push_back(walks.emplace_back(sites, stacks.size(), names, tree).walk.get());
      if (choice.innermost) {
        all.push_back(walks.emplace_back(sites, stacks.size(), names, innermost).walk.get());
      }
      routes = routesIn(samples, names);
    }
    if (choice.routes && routes.size() > 1) {
      all.push_back(&record);
      routeSites = sites;
    }
    return all;
  };
  DigestedBlock block{encodeStackBlock(stacks, samples, start, walksFor)};
  if (walks.empty()) {
    return block;
  }
  const auto tick =
      static_cast<std::int64_t>(std::clamp<std::uint64_t>(usualTick(samples), 1, INT64_MAX));
  std::vector<ContextId> contexts;
  for (const auto& route : routes) {
    contexts.insert(contexts.end(), route.contexts.begin(), route.contexts.end());
  }
  block.digest = digestOfTree(tree, Crown::kShare, walks[1], std::move(contexts), tick);
  walks[0].finish();
  block.digest->lines = encodeCodeRows(walks[0](lines.rows()), tick);
  if (choice.innermost) {
    block.innermost = encodeInnermost(innermost, walks[2], start);
  }
  if (!routeSites.empty()) {
    block.routes = digestRoutes(routes, record, routeSites, names, tick, block.content.size() / 6);
  }
  return block;
}

std::vector<ContextId> decodeDigestContexts(std::string_view blob, const Dictionary& names) {
  ColumnReader in(blob, 1);
  std::vector<ContextId> contexts(in.getDistinctCount(0));
  for (std::uint64_t id = 0; auto& context : contexts) {
    context = requiredId(id += in.get(0), names.contexts);
  }
  return contexts;
}

void decodeCodeRows(std::string_view blob, NameCounts names, const RowChoice& choice,
                    const std::function<void(std::span<CodeRow>)>& take) {
  constexpr std::size_t kAtOnce = 2048;
  const auto isUnwanted = [&](const CodeRow& row) {
    return (!choice.calls && row.isOnlyACall()) ||
           !(choice.functions.empty() || choice.functions[indexOf(row.function)] ||
             choice.functions[indexOf(row.callee)]);
  };
  ColumnReader in(blob, kRowColumns);
  const auto tick = in.get(kRowHead);
  std::vector<CodeRow> rows;
  CodeRow place;
  for (auto left = in.getDistinctCount(kRowHead); left > 0;) {
    const auto step = in.get(kRowFunction);
    place.function = requiredId(indexOf(place.function) + step, names.functions);
    place.line = static_cast<std::uint32_t>(in.get(kRowLine) + (step == 0 ? place.line : 0));
    const auto opcodesFrom = in.getCount(kOwnRows);
    const auto calleesFrom = opcodesFrom + in.getCount(kOpcodeRows);
    const auto count = calleesFrom + in.getCount(kCalleeRows);
    requireSound(count > 0 && count <= left, "a digest has other rows than it says");
    left -= count;
    std::uint64_t parts = 0;
    std::uint64_t opcode = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      auto* const row = &rows.emplace_back(place);
      const std::size_t kind = i >= calleesFrom ? 2 : i >= opcodesFrom ? 1 : 0;
      row->self = getAmount(in, kRowSelf + 2 * kind, tick);
      if (kind == 2) {
        row->callee = requiredId(
            indexOf(place.function) + static_cast<std::uint64_t>(in.getSigned(kRowCallee)),
            names.functions);
        row->total = getAmount(in, kRowTotal, tick);
        row->direct = getAmount(in, kRowDirect, tick, bitsOf(row->self) + bitsOf(row->total));
      } else if (kind == 1) {
        row->opcode = requiredId(opcode += in.get(kRowOpcode), names.opcodes);
      }
      parts += bitsOf(row->self) + bitsOf(row->total);
    }
    if (auto& first = *(rows.end() - count);
        first.callee == FunctionId{} && first.opcode == OpcodeId{}) {
      first.total = getAmount(in, kLineTotal, tick, parts);
    }
    if (rows.size() >= kAtOnce || left == 0) {
      std::erase_if(rows, isUnwanted);
      take(rows);
      rows.clear();
    }
  }
}

std::vector<CodeRow> decodeCodeRows(std::string_view blob, NameCounts names) {
  std::vector<CodeRow> all;
  decodeCodeRows(blob, names, {},
                 [&](std::span<CodeRow> rows) { all.insert(all.end(), rows.begin(), rows.end()); });
  return all;
}

Crown decodeCrown(std::string_view blob, NameCounts names) {
  ColumnReader in(blob, kCrownColumns);
  const auto tick = in.get(kCrownHead);
  Crown crown{.cut = weightOf(0, 0, in.get(kCrownHead))};
  auto& nodes = crown.tree.nodes;
  nodes.resize(std::max(in.getDistinctCount(kCrownHead), 1U));
  CallHabits habits;
  std::vector<OpenCall> path(1);
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    auto& node = nodes[i];
    if (i > 0) {
      const auto rise = in.getCount(kCrownRise);
      requireSound(rise < path.size(), "a call is unknown");
      path.resize(path.size() - rise);
      node.parent = path.back().node;
      auto& usual = habits.after(nodes[node.parent].function, path.back().lastCallee);
      usual = indexOf(
          requiredId(in.get(kCrownIsNew) != 0 ? in.get(kCrownFunction) : usual, names.functions));
      node.function = path.back().lastCallee = usual;
      path.push_back({i});
    }
    node.self = getAmount(in, kCrownSelf, tick);
    node.total = node.self;
    addTo(node.total, getAmount(in, kCrownHidden, tick));
    if (i > 0 && in.get(kCrownGenerated) != 0) {
      node.generatedSelf = node.self;
      node.generated = Amount::maxStored();
    }
  }
  for (auto i = nodes.size() - 1; i > 0; --i) {
    nodes[i].generated = std::min(nodes[i].generated, nodes[i].total);
    addTo(nodes[nodes[i].parent].total, nodes[i].total);
  }
  return crown;
}

}  // namespace hotframe
