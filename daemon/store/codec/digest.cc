#include "daemon/store/codec/digest.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "daemon/profile/projections/code_sums.h"
#include "daemon/profile/projections/cut_tree.h"
#include "daemon/store/codec/stack_block_reader.h"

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

Amount getAmount(ColumnReader& in, std::size_t column, std::uint64_t tick, std::uint64_t base = 0) {
  return weightOf(in.getSigned(column), tick, base + in.getSigned(column + 1));
}

std::string encodeCodeRows(std::vector<CodeRow> rows, std::int64_t tick) {
  std::ranges::sort(rows, {}, &CodeRow::key);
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
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> next_;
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

// One projection of a block, with its results in the hour's ids.
class HourWalk {
 public:
  HourWalk(const StackBlockReader& block, const Dictionary& hour, Projection& projection) {
    std::vector<Site> sites(1);
    for (const auto& frame : std::span(block.sites()).subspan(1)) {
      const bool isSame = frame.function == functions_.back();
      auto site = isSame ? sites.back() : projection.siteOf(hour.functions[frame.function]);
      site.line = frame.line;
      site.tier = frame.tier;
      sites.push_back(site);
      functions_.resize(indexOf(site.function) + 1, frame.function);
    }
    walk = projection.begin(std::move(sites), block.frames());
  }

  FunctionId operator()(FunctionId function) const { return functions_[indexOf(function)]; }
  std::vector<CodeRow> operator()(std::vector<CodeRow> rows) const {
    for (auto& row : rows) {
      row.function = (*this)(row.function);
      row.callee = (*this)(row.callee);
    }
    return rows;
  }

  std::unique_ptr<Walk> walk;

 private:
  std::vector<FunctionId> functions_{FunctionId{}};
};

// Reads the block once for both.
void walkBoth(StackBlockReader& block, std::array<Walk*, 2> walks) {
  struct Both : PathTracker {
    std::array<Walk*, 2> walks;

    void add(const Sample& sample) {
      const auto kept = takeKept();
      for (auto* walk : walks) {
        walk->add(path(), kept, sample);
      }
    }
  } both{{}, walks};
  block.walk(both);
  for (auto* walk : walks) {
    walk->end();
    walk->merge();
  }
}

}  // namespace

std::optional<Digest> digestOf(std::string_view stackBlock, const Dictionary& names, bool small) {
  constexpr std::size_t kFramesForASite = 16;
  constexpr std::size_t kFewestFrames = 100'000;
  StackBlockReader block(stackBlock, {}, names);
  block.readSites();
  if (block.frames() <
      std::max(kFewestFrames, small ? kFramesForASite * block.sites().size() : 0)) {
    return std::nullopt;
  }
  const auto tick =
      static_cast<std::int64_t>(std::clamp<std::uint64_t>(block.tick(), 1, INT64_MAX));
  ColumnWriter contexts(1);
  contexts.put(0, block.contexts().size());
  for (ContextId before{}; const auto context : block.contexts()) {
    contexts.put(0, indexOf(context) - indexOf(std::exchange(before, context)));
  }
  Digest digest{std::move(contexts).finish()};

  CodeSums lines(CodeSums::By::kCall);
  CutTree tree({.wholeUpTo = 0});
  const HourWalk ofLines(block, names, lines);
  const HourWalk ofTree(block, names, tree);
  walkBoth(block, {ofLines.walk.get(), ofTree.walk.get()});
  digest.lines = encodeCodeRows(ofLines(lines.rows()), tick);
  auto crown = tree.take();
  crown.cut = std::max(scaled(crown.tree.nodes[0].total, Crown::kShare), Amount(1));
  for (auto& node : crown.tree.nodes) {
    node.function = indexOf(ofTree(FunctionId{node.function}));
  }
  digest.crown = encodeCrown(crown, tick);
  digest.functions = encodeCodeRows(ofTree(std::move(crown.functions)), tick);
  return digest;
}

std::vector<ContextId> decodeDigestContexts(std::string_view blob, const Dictionary& names) {
  ColumnReader in(blob, 1);
  std::vector<ContextId> contexts(in.getDistinctCount(0));
  for (std::uint64_t id = 0; auto& context : contexts) {
    context = requiredId(id += in.get(0), names.contexts);
  }
  return contexts;
}

std::vector<CodeRow> decodeCodeRows(std::string_view blob, const Dictionary& names) {
  ColumnReader in(blob, kRowColumns);
  const auto tick = in.get(kRowHead);
  std::vector<CodeRow> rows(in.getDistinctCount(kRowHead));
  CodeRow place;
  for (auto row = rows.begin(); row != rows.end();) {
    const auto step = in.get(kRowFunction);
    place.function = requiredId(indexOf(place.function) + step, names.functions);
    place.line = static_cast<std::uint32_t>(in.get(kRowLine) + (step == 0 ? place.line : 0));
    const auto opcodesFrom = in.getCount(kOwnRows);
    const auto calleesFrom = opcodesFrom + in.getCount(kOpcodeRows);
    const auto count = calleesFrom + in.getCount(kCalleeRows);
    requireSound(count > 0 && count <= rows.end() - row, "a digest has other rows than it says");
    auto& first = *row;
    std::uint64_t parts = 0;
    std::uint64_t opcode = 0;
    for (std::uint32_t i = 0; i < count; ++i, ++row) {
      *row = place;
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
    if (first.callee == FunctionId{} && first.opcode == OpcodeId{}) {
      first.total = getAmount(in, kLineTotal, tick, parts);
    }
  }
  return rows;
}

Crown decodeCrown(std::string_view blob, const Dictionary& names) {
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
      node.generated = Amount::max();
    }
  }
  for (auto i = nodes.size() - 1; i > 0; --i) {
    nodes[i].generated = std::min(nodes[i].generated, nodes[i].total);
    addTo(nodes[nodes[i].parent].total, nodes[i].total);
  }
  return crown;
}

}  // namespace hotframe
