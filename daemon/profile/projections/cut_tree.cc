#include "daemon/profile/projections/cut_tree.h"

#include <algorithm>
#include <array>

namespace hotframe {
namespace {

// One piece's frames, depth first. The first is above the roots. A frame of no function stands for
// the callees that a crown has cut off.
struct TreePiece {
  struct Call {
    std::uint32_t site = 0;
    std::uint32_t end = 0;  // of those inside it
    Amount total;
  };

  std::vector<Site> sites;
  std::vector<Call> calls;
  Amount cut;

  const Site& siteOf(std::uint32_t call) const { return sites[calls[call].site]; }
  void forEachCallee(std::uint32_t caller, auto visit) const {
    for (auto i = caller + 1; i < calls[caller].end; i = calls[i].end) {
      visit(i);
    }
  }
};

TreePiece pieceOf(const Crown& crown, const Projection& names) {
  TreePiece piece{{Site{}}, {}, crown.cut};
  const auto& nodes = crown.tree.nodes;
  std::vector<std::uint32_t> callOf(nodes.size());
  const auto cutOff = crown.tree.cutOff();
  for (std::uint32_t i = 0; const auto& node : nodes) {
    auto& site = piece.sites.emplace_back(names.siteOf(FunctionId{node.function}));
    site.tier = node.isGenerated() ? JitTier::kCompiled : JitTier::kUnknown;
    callOf[i] = static_cast<std::uint32_t>(piece.calls.size());
    piece.calls.push_back({i + 1, callOf[i] + 1, node.total});
    if (cutOff[i] > Amount{}) {
      piece.calls.back().end += 1;
      piece.calls.push_back({0, callOf[i] + 2, cutOff[i]});
    }
    ++i;
  }
  for (auto i = nodes.size() - 1; i > 0; --i) {
    auto& end = piece.calls[callOf[nodes[i].parent]].end;
    end = std::max(end, piece.calls[callOf[i]].end);
  }
  return piece;
}

}  // namespace

class CutTree::State {
 public:
  State(CutTree& names, TreeShape wanted) : shape(std::move(wanted)), names_(names) {
    root_ = shape.root ? names.siteOf(*shape.root).identity : FunctionId{};
  }

  bool isWhole() const { return !shape.root && shape.under.empty(); }
  // One more than the shape has, so that the last calls know their own weight.
  std::size_t deepest() const { return isWhole() && shape.depth > 0 ? shape.depth + 1 : SIZE_MAX; }
  // A larger block is merged in parts, so that a walk's memory does not depend on it.
  std::size_t mostFramesOfAPiece() const {
    return shape.wholeUpTo > 0 ? 4 * std::min(shape.wholeUpTo, TreeShape().wholeUpTo)
                               : SIZE_MAX / 2;
  }
  std::mutex& mutex() const { return names_.mutex(); }
  std::size_t bytes() const { return 2 * nodes_.size() * sizeof(Node); }

  // Unless it is the second pass, and the piece is a crown that lacks some of the calls.
  bool merge(const TreePiece& piece, std::span<const CodeRow> functions) {
    const auto roots = rootsOf(piece);
    if (isSecondPass_ && piece.cut > Amount{} && !hasAllCalls(piece, roots)) {
      return false;
    }
    Amount weight;
    for (const auto root : roots) {
      addTo(weight, piece.calls[root].total);
    }
    if (!isCut_ && !isSecondPass_ &&
        (piece.cut > Amount{} || nodes_.size() + piece.calls.size() > shape.wholeUpTo)) {
      isCut_ = true;
      prune();
    }
    if (!isCut_ && nodes_.size() == 1) {
      nodes_.reserve(piece.calls.size());
    }
    addTo(nodes_[0].total, piece.calls[0].total);
    addTo(nodes_[0].self, piece.calls[0].total - weight);
    // The second pass has made sure that a crown has all that the tree wants.
    const auto cut = isSecondPass_ ? Amount{} : piece.cut;
    addTo(nodes_[0].crownCuts, cut);
    count(piece, roots, weight, cut);
    addTo(crownCuts_, cut);
    if (isCut_ && !isSecondPass_ && nodes_.size() > pruneAt_) {
      prune();
    }
    functions_.resize(names_.dictionary().functions.size());
    for (const auto& row : functions) {
      auto& sum = functions_[indexOf(names_.siteOf(row.function).identity)];
      addTo(sum.self, row.self);
      addTo(sum.total, row.total);
    }
    return true;
  }

  bool isSecondPass() const { return isSecondPass_; }

  std::optional<Crown> beginSecondPass() {
    const auto large = part(shape.share);
    const auto isNeeded = [&](const Node& node) {
      return doubtOf(node) > Amount{} && mostOf(node) >= large;
    };
    if (isSecondPass_ || std::ranges::none_of(nodes_, isNeeded)) {
      return std::nullopt;
    }
    keep([&](const Node& node) { return isNeeded(node) || doubtOf(node) == Amount{}; });
    isSecondPass_ = true;
    auto rough = crown();
    for (auto& node : nodes_) {
      node = {{node.parent, node.function}, node.links};
    }
    functions_.clear();
    crownCuts_ = {};
    return rough;
  }

  Crown take() {
    if (isCut_ && areTooMany(nodes_.size())) {
      prune();
    }
    if (isCut_) {
      keep([&](const Node& node) { return doubtOf(node) == Amount{}; });
    }
    return crown();
  }

  const TreeShape shape;

 private:
  // The largest calls keep all their callees, so that those can be counted.
  static constexpr double kLargeShare = 0.01;
  // Calls are taken in and kept down to the first of these parts of the share that leaves few
  // enough. Deep stacks that have little in common can make millions with a twentieth of it.
  static constexpr std::array kFractions{1.0 / 20, 1.0 / 5, 1.0 / 2};

  // A node's callees are a list in the order of their functions. Every piece goes through the nodes
  // in the same order, so this reads memory nearly in sequence, as a hash table would not.
  struct Links {
    std::uint32_t callees = 0;
    std::uint32_t firstCallee = 0;
    std::uint32_t sibling = 0;
  };

  struct Node : CallTree::Node {
    Links links;
    // The most that it can have had before it was taken in, and that a callee can have had that is
    // not in the tree.
    Amount missed;
    Amount missedByCallee;
    // The cuts of the crowns that had it, or that came before it.
    Amount crownCuts;
  };

  // A node's frames in one piece. They are at the end of a list.
  struct Visit {
    std::uint32_t node = 0;
    std::uint32_t first = 0;
  };

  // A function in the upper half, and a frame in the lower.
  using Callees = std::vector<std::uint64_t>;

  Amount doubtOf(const Node& node) const {
    auto doubt = node.missed;
    addTo(doubt, crownCuts_ - std::min(node.crownCuts, crownCuts_));
    return doubt;
  }
  Amount mostOf(const Node& node) const {
    auto most = node.total;
    addTo(most, doubtOf(node));
    return most;
  }
  Amount part(double share) const { return scaled(nodes_[0].total - nodes_[0].self, share); }

  Crown crown() const {
    const bool lacksCalls =
        crownCuts_ > Amount{} || isSecondPass_ || std::ranges::any_of(nodes_, [](const Node& node) {
          return node.missedByCallee > Amount{};
        });
    Crown crown{.cut = lacksCalls ? std::max(part(shape.share), Amount(1)) : Amount{}};
    crown.tree.nodes.assign(nodes_.begin(), nodes_.end());
    for (std::uint32_t i = 1; i < functions_.size(); ++i) {
      if (functions_[i].total > Amount{}) {
        crown.functions.push_back(
            {FunctionId{i}, 0, {}, {}, functions_[i].self, functions_[i].total});
      }
    }
    return crown;
  }

  std::vector<std::uint32_t> rootsOf(const TreePiece& piece) const {
    std::vector<std::uint32_t> roots;
    for (std::uint32_t i = 1; shape.root && i < piece.calls.size();) {
      const bool isRoot = piece.siteOf(i).identity == root_;
      roots.insert(roots.end(), isRoot ? 1 : 0, i);
      i = isRoot ? piece.calls[i].end : i + 1;
    }
    std::vector<std::uint32_t> callers{0};
    for (std::size_t depth = 0; !shape.root && (depth == 0 || depth < shape.under.size());
         ++depth) {
      roots.clear();
      for (const auto caller : callers) {
        piece.forEachCallee(caller, [&](std::uint32_t i) {
          const auto& function = names_.dictionary().functions[piece.siteOf(i).function];
          if (shape.under.empty() || function.name == shape.under[depth]) {
            roots.push_back(i);
          }
        });
      }
      callers = roots;
    }
    return roots;
  }

  // Goes down the piece and the tree together. `onCallee` gets a node, a function that it calls,
  // the weight of that and its frames, and gives the callee's node, or 0 to go no further. `onEnd`
  // gets the node after its callees.
  static void descend(const TreePiece& piece, std::vector<std::uint32_t> frames, auto onCallee,
                      auto onEnd) {
    Callees callees;
    for (std::vector<Visit> visits(1); !visits.empty();) {
      const auto [node, first] = visits.back();
      visits.pop_back();
      callees.clear();
      const auto list = [&](std::uint32_t i) {
        callees.push_back(std::uint64_t{indexOf(piece.siteOf(i).identity)} << 32 | i);
      };
      for (const auto frame : std::span(frames).subspan(first)) {
        node == 0 ? list(frame) : piece.forEachCallee(frame, list);
      }
      frames.resize(first);
      if (callees.size() > 1) {
        std::sort(callees.begin(), callees.end());
      }
      for (auto at = callees.begin(); at != callees.end();) {
        const auto function = static_cast<std::uint32_t>(*at >> 32);
        const auto start = static_cast<std::uint32_t>(frames.size());
        Amount weight;
        for (; at != callees.end() && *at >> 32 == function; ++at) {
          addTo(weight, piece.calls[frames.emplace_back(static_cast<std::uint32_t>(*at))].total);
        }
        if (const auto callee =
                onCallee(node, function, weight, std::span(frames).subspan(start))) {
          visits.push_back({callee, start});
        } else {
          frames.resize(start);
        }
      }
      onEnd(node);
    }
  }

  // Where the callee after `before` is noted, or the first one.
  std::uint32_t& linkAfter(std::uint32_t caller, std::uint32_t before) {
    return before == 0 ? nodes_[caller].links.firstCallee : nodes_[before].links.sibling;
  }

  // Looks on from `before`, and moves that to the last callee with a lower function.
  std::uint32_t find(std::uint32_t caller, std::uint32_t function, std::uint32_t& before) {
    auto next = linkAfter(caller, before);
    for (; next != 0 && nodes_[next].function < function; next = nodes_[next].links.sibling) {
      before = next;
    }
    return nodes_[next].function == function ? next : 0;
  }

  bool hasAllCalls(const TreePiece& piece, const std::vector<std::uint32_t>& roots) {
    std::uint32_t before = 0;
    bool hasAll = true;
    bool hides = false;
    std::uint32_t found = 0;
    descend(
        piece, roots,
        [&](std::uint32_t node, std::uint32_t function, Amount /*weight*/, auto /*frames*/) {
          const auto callee = find(node, function, before);
          hides = hides || function == 0;
          found += callee != 0 ? 1 : 0;
          return callee;
        },
        [&](std::uint32_t node) {
          hasAll = hasAll && (!hides || found == nodes_[node].links.callees);
          hides = false;
          found = before = 0;
        });
    return hasAll;
  }

  void count(const TreePiece& piece, const std::vector<std::uint32_t>& roots, Amount whole,
             Amount crownCut) {
    Amount least;
    for (const double fraction :
         isCut_ ? std::span<const double>(kFractions) : std::span<const double>()) {
      least = scaled(whole, shape.share * fraction);
      std::size_t calls = 0;
      for (const auto root : roots) {
        calls +=
            std::count_if(piece.calls.begin() + root, piece.calls.begin() + piece.calls[root].end,
                          [&](const TreePiece::Call& call) { return call.total >= least; });
      }
      if (!areTooMany(calls)) {
        break;
      }
    }
    const auto large = part(kLargeShare);
    Amount skipped;
    std::uint32_t before = 0;
    descend(
        piece, roots,
        [&](std::uint32_t caller, std::uint32_t function, Amount weight, auto frames) {
          auto callee = find(caller, function, before);
          if (callee == 0 && function != 0 && !isSecondPass_ &&
              (weight >= least || nodes_[caller].total >= large)) {
            callee = takeIn(caller, function, before, crownCut);
          }
          if (callee == 0) {
            skipped = std::max(skipped, function == 0 ? std::min(weight, crownCut) : weight);
          } else {
            addFrames(piece, frames, nodes_[callee]);
            addTo(nodes_[callee].crownCuts, crownCut);
          }
          return callee;
        },
        [&](std::uint32_t node) {
          addTo(nodes_[node].missedByCallee, std::exchange(skipped, {}));
          before = 0;
        });
  }

  std::uint32_t takeIn(std::uint32_t caller, std::uint32_t function, std::uint32_t before,
                       Amount crownCut) {
    auto& above = nodes_[caller];
    auto missed = above.missedByCallee;
    addTo(missed, crownCuts_ - std::min(crownCuts_, above.crownCuts - crownCut));
    ++above.links.callees;
    const auto callee = static_cast<std::uint32_t>(nodes_.size());
    const Links links{.sibling = std::exchange(linkAfter(caller, before), callee)};
    nodes_.push_back({{caller, function}, links, missed, missed, crownCuts_});
    return callee;
  }

  static void addFrames(const TreePiece& piece, std::span<const std::uint32_t> frames, Node& node) {
    for (const auto frame : frames) {
      const auto total = piece.calls[frame].total;
      auto self = total;
      piece.forEachCallee(frame,
                          [&](auto i) { self = self - std::min(self, piece.calls[i].total); });
      addTo(node.total, total);
      addTo(node.self, self);
      if (piece.siteOf(frame).tier != JitTier::kUnknown) {
        addTo(node.generated, total);
        addTo(node.generatedSelf, self);
      }
    }
  }

  // A tree that is never whole is a crown, which promises the smallest fraction.
  bool areTooMany(std::size_t calls) const {
    return shape.wholeUpTo > 0 && calls / 2 > shape.wholeUpTo;
  }

  void prune() {
    const auto large = part(kLargeShare);
    for (const double fraction : kFractions) {
      keep([&, least = part(shape.share * fraction)](const Node& node) {
        return mostOf(node) > least || nodes_[node.parent].total >= large;
      });
      if (!areTooMany(nodes_.size())) {
        break;
      }
    }
    pruneAt_ = nodes_.size() + std::min<std::size_t>(nodes_.size(), 500'000) + 10'000;
  }

  // Drops the other nodes, and all that is inside them.
  void keep(auto isKept) {
    std::vector<Node> kept{nodes_[0]};
    std::vector<std::uint32_t> placeOf(nodes_.size());
    kept[0].links = {};
    for (std::uint32_t i = 1; i < nodes_.size(); ++i) {
      auto node = nodes_[i];
      if (node.parent != 0 && placeOf[node.parent] == 0) {
        continue;
      }
      auto& caller = kept[placeOf[node.parent]];
      if (!isKept(node)) {
        caller.missedByCallee = std::max(caller.missedByCallee, mostOf(node));
        continue;
      }
      node.parent = placeOf[node.parent];
      node.links = {};
      placeOf[i] = static_cast<std::uint32_t>(kept.size());
      kept.push_back(node);
    }
    for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
      auto& links = kept[placeOf[i]].links;
      auto* link = &links.firstCallee;
      for (auto at = nodes_[i].links.firstCallee; at != 0; at = nodes_[at].links.sibling) {
        if (placeOf[at] != 0) {
          ++links.callees;
          *std::exchange(link, &kept[placeOf[at]].links.sibling) = placeOf[at];
        }
      }
    }
    nodes_ = std::move(kept);
  }

  CutTree& names_;
  FunctionId root_{};
  std::vector<Node> nodes_{1};
  std::vector<CodeRow> functions_;  // by identity
  Amount crownCuts_;
  std::size_t pruneAt_ = 0;
  bool isCut_ = false;
  bool isSecondPass_ = false;
};

class CutTree::TreeWalk final : public Walk {
 public:
  TreeWalk(State& tree, std::vector<Site> sites, std::size_t frames, const Dictionary& names)
      : tree_(tree),
        deepest_(tree.deepest()),
        mostFrames_(tree.mostFramesOfAPiece()),
        piece_{std::move(sites)},
        functions_(names.functions.size()) {
    piece_.calls.reserve(deepest_ == SIZE_MAX ? std::min(frames, 2 * mostFrames_) + 1 : 0);
    piece_.calls.emplace_back();
    openRows_.resize(functions_.size());
    for (std::uint32_t i = 0; tree.shape.factorOf && i < names.contexts.size() * kStateNames.size();
         ++i) {
      factors_.push_back(tree.shape.factorOf(names.contexts.all()[i / kStateNames.size()],
                                             static_cast<ThreadState>(i % kStateNames.size())));
    }
  }

  void add(Path path, std::size_t kept, const Sample& sample) override {
    const auto weight =
        factors_.empty()
            ? sample.weight
            : scaled(
                  sample.weight,
                  factors_[indexOf(sample.context) * kStateNames.size() + indexOf(sample.state)]);
    if (weight == Amount{}) {
      kept_ = std::min(kept_, kept);
      return;
    }
    path = path.first(std::min(path.size(), deepest_));
    // The next part has to begin with this whole path again.
    if (piece_.calls.size() > mostFrames_ + 2 * path.size()) {
      mergePart();
      kept = 0;
    }
    leaveTo(std::min({kept, path.size(), std::exchange(kept_, SIZE_MAX)}));
    path = path.subspan(open_.size() - 1);
    for (const auto site : path) {
      __builtin_prefetch(&piece_.sites[site]);
    }
    for (const auto site : path) {
      open_.push_back(static_cast<std::uint32_t>(piece_.calls.size()));
      piece_.calls.push_back({site});
      openRows_.enter(indexOf(piece_.sites[site].identity));
    }
    addTo(piece_.calls[open_.back()].total, weight);
    addTo(functions_[indexOf(piece_.siteOf(open_.back()).identity)].self, weight);
  }

  void end() override {
    leaveTo(0);
    piece_.calls[0].end = static_cast<std::uint32_t>(piece_.calls.size());
    for (std::uint32_t i = 1; i < functions_.size(); ++i) {
      if (const auto [self, total] = functions_[i]; total > Amount{}) {
        rows_.push_back({FunctionId{i}, 0, {}, {}, self, total});
      }
    }
  }

  void merge() override { tree_.merge(piece_, rows_); }

 private:
  struct Sums {
    Amount self;
    Amount total;
  };

  void mergePart() {
    end();
    {
      const std::lock_guard lock(tree_.mutex());
      merge();
    }
    piece_.calls.assign(1, {});
    std::ranges::fill(functions_, Sums{});
    rows_.clear();
  }

  void leaveTo(std::size_t depth) {
    while (open_.size() > depth + 1) {
      auto& call = piece_.calls[open_.back()];
      open_.pop_back();
      call.end = static_cast<std::uint32_t>(piece_.calls.size());
      addTo(piece_.calls[open_.back()].total, call.total);
      if (const auto function = indexOf(piece_.sites[call.site].identity);
          openRows_.leave(function)) {
        addTo(functions_[function].total, call.total);
      }
    }
  }

  State& tree_;
  const std::size_t deepest_;
  const std::size_t mostFrames_;
  TreePiece piece_;
  std::vector<Sums> functions_;  // by identity
  std::vector<CodeRow> rows_;
  std::vector<double> factors_;  // by context and state
  OpenRows openRows_;
  std::vector<std::uint32_t> open_{0};
  // Of the frames that it has, after a sample that it skipped.
  std::size_t kept_ = SIZE_MAX;
};

CutTree::CutTree(TreeShape shape) : state_(std::make_unique<State>(*this, std::move(shape))) {}

CutTree::~CutTree() = default;

std::optional<Crown> CutTree::beginSecondPass() { return state_->beginSecondPass(); }

Crown CutTree::take() { return state_->take(); }

std::unique_ptr<Walk> CutTree::begin(std::vector<Site> sites, std::size_t frames) {
  return std::make_unique<TreeWalk>(*state_, std::move(sites), frames, dictionary());
}

bool CutTree::wantsContexts() const { return state_->shape.factorOf != nullptr; }

Needs CutTree::needs() const {
  const bool isSecond = state_->isSecondPass();
  return {.depth = state_->deepest(),
          .ifTooMuch = isSecond ? IfTooMuch::kReadNone : IfTooMuch::kReadSome,
          .isSecondPass = isSecond};
}

std::size_t CutTree::bytes() const { return Projection::bytes() + state_->bytes(); }

Summary CutTree::summary() const {
  const auto& shape = state_->shape;
  const bool isCoarse =
      shape.share >= TreeShape().share && shape.wholeUpTo <= TreeShape().wholeUpTo;
  return state_->isWhole() && isCoarse && !shape.factorOf ? Summary::kCrown : Summary::kNone;
}

bool CutTree::addCrown(const Crown& crown) {
  return state_->merge(pieceOf(crown, *this), crown.functions);
}

CallTree wholeTreeOf(const Profile& profile, const std::vector<std::uint32_t>& numbers) {
  struct Visitor : PathTracker {
    void add(const Sample& sample) { walk->add(path(), takeKept(), sample); }

    std::unique_ptr<Walk> walk;
  };
  const auto& [functions, stacks, opcodes, contexts] = profile.dictionary;
  CutTree tree({.wholeUpTo = SIZE_MAX});
  std::vector<Site> byNumber(functions.size());
  std::vector<std::uint32_t> numberOf(functions.size());  // by the tree's ids
  std::vector<Site> sites(stacks.size());
  for (std::uint32_t i = 1; i < sites.size(); ++i) {
    const auto& frame = stacks[StackId{i}];
    const auto number = numbers[indexOf(frame.function)];
    if (auto& first = byNumber[number]; first.function == FunctionId{}) {
      first = tree.siteOf(functions[frame.function]);
      numberOf[indexOf(first.function)] = number;
    }
    sites[i] = byNumber[number];
    sites[i].tier = frame.tier;
  }
  Visitor visitor{{}, tree.begin(std::move(sites), stacks.size())};
  walkSamples(stacks, profile.records.samples, visitor);
  visitor.walk->end();
  std::exchange(visitor.walk, {})->merge();
  auto whole = tree.take().tree;
  for (auto& node : whole.nodes) {
    node.function = numberOf[node.function];
  }
  return whole;
}

}  // namespace hotframe
