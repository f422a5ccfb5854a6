#include "daemon/profile/projections/code_sums.h"

#include <algorithm>
#include <numeric>

#include "daemon/profile/content_index.h"
#include "daemon/profile/hash_tables.h"

namespace hotframe {
namespace {

std::pair<std::uint64_t, std::uint64_t> packedKey(const CodeRow& row) {
  return {std::uint64_t{indexOf(row.function)} << 32 | row.line,
          std::uint64_t{indexOf(row.callee)} << 32 | indexOf(row.opcode)};
}

// Each row once. The first stands for none.
class RowTable {
 public:
  static std::size_t hash(const CodeRow& row) { return absl::HashOf(packedKey(row)); }
  static bool equal(const CodeRow& a, const CodeRow& b) { return a.key() == b.key(); }

  std::uint32_t find(const CodeRow& row) {
    return index_.findOrAdd(row, [&] {
      rows.push_back({row.function, row.line, row.callee, row.opcode});
      return static_cast<std::uint32_t>(rows.size() - 1);
    });
  }

  std::vector<CodeRow> rows;

 private:
  ContentIndex<std::uint32_t, std::vector<CodeRow>, RowTable> index_{rows};
};

// Sums in the order of their keys. A digest has each function's rows together, so adding those
// waits for memory once for each function, where a hash table would for each row.
class SortedRows {
 public:
  void prefetch(FunctionId function) const {
    constexpr std::uint32_t kFirstRows = 6;
    const auto first = startOf(indexOf(function));
    for (auto i = first; i < std::min(first + kFirstRows, startOf(indexOf(function) + 1)); ++i) {
      __builtin_prefetch(&rows_[i]);
    }
  }

  void add(const CodeRow& row) {
    constexpr std::size_t kFewestToMerge = 16'384;
    constexpr std::ptrdiff_t kNear = 6;
    const auto first = rows_.begin() + startOf(indexOf(row.function));
    const auto end = rows_.begin() + startOf(indexOf(row.function) + 1);
    const auto isSame = [&](auto at) { return at != end && packedKey(*at) == packedKey(row); };
    // It mostly comes soon after the last one.
    auto at = next_ > first - rows_.begin() && next_ < end - rows_.begin() ? rows_.begin() + next_
                                                                           : first;
    at = std::find_if_not(at, at + std::min(kNear, end - at),
                          [&](const CodeRow& known) { return kIsEarlier(known, row); });
    if (!isSame(at)) {
      at = std::lower_bound(first, end, row, kIsEarlier);
    }
    next_ = at - rows_.begin();
    if (isSame(at)) {
      addAmounts(*at, row);
      ++next_;
      return;
    }
    fresh_.push_back(row);
    if (fresh_.size() > kFewestToMerge + rows_.size() / 2) {
      all();
    }
  }

  const std::vector<CodeRow>& all() {
    if (fresh_.empty()) {
      return rows_;
    }
    std::sort(fresh_.begin(), fresh_.end(), kIsEarlier);
    const auto known = rows_.size();
    for (const auto& row : fresh_) {
      if (rows_.size() > known && rows_.back().key() == row.key()) {
        addAmounts(rows_.back(), row);
      } else {
        rows_.push_back(row);
      }
    }
    fresh_.clear();
    std::inplace_merge(rows_.begin(), rows_.begin() + known, rows_.end(), kIsEarlier);
    starts_.assign(indexOf(rows_.back().function) + 2, 0);
    for (const auto& row : rows_) {
      ++starts_[indexOf(row.function) + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    return rows_;
  }

  std::size_t size() const { return rows_.size() + fresh_.size(); }

 private:
  static constexpr auto kIsEarlier = [](const CodeRow& a, const CodeRow& b) {
    return packedKey(a) < packedKey(b);
  };

  static void addAmounts(CodeRow& sum, const CodeRow& more) {
    addTo(sum.self, more.self);
    addTo(sum.total, more.total);
    addTo(sum.direct, more.direct);
  }
  std::uint32_t startOf(std::size_t function) const {
    return starts_[std::min(function, starts_.size() - 1)];
  }

  std::vector<CodeRow> rows_;
  std::vector<std::uint32_t> starts_{0};  // by function
  std::vector<CodeRow> fresh_;            // not among those, and perhaps repeated
  std::ptrdiff_t next_ = 0;
};

}  // namespace

struct CodeSums::State {
  SortedRows table;
  // The function that stands for each file or class, and for each function.
  HashMap<std::pair<std::string, std::string>, FunctionId> firstIn;
  std::vector<FunctionId> widened;
};

class CodeSums::CodeWalk final : public Walk {
 public:
  CodeWalk(CodeSums& sums, const std::vector<Site>& sites)
      : sums_(sums), by_(sums.by_), only_(sums.only_), sites_(sites.begin(), sites.end()) {
    table_.find({});
    for (const auto& site : only_ != FunctionId{} ? sites : std::span<const Site>()) {
      isOnly_.push_back(site.identity == only_);
    }
  }

  void add(Path path, std::size_t kept, const Sample& sample) override {
    leaveTo(kept);
    // Most stacks lack the one function, and then need not be entered at all.
    if (!isOnly_.empty() && onlyAt_ >= kept) {
      const auto rest = path.subspan(kept);
      const auto found = std::ranges::find_if(rest, [&](auto site) { return isOnly_[site]; });
      onlyAt_ = found == rest.end() ? SIZE_MAX : kept + (found - rest.begin());
      if (found == rest.end()) {
        return;
      }
    }
    kept = depth_;
    open_.resize(std::max(open_.size(), path.size() + 1));
    for (const auto site : path.subspan(kept)) {
      __builtin_prefetch(&sites_[site]);
    }
    for (const auto site : path.subspan(kept)) {
      enter(site);
    }
    auto& leaf = open_[depth_];
    addTo(leaf.total, sample.weight);
    if (leaf.place != 0) {
      addTo(table_.rows[selfRowOf(leaf, sample.opcode)].self, sample.weight);
    }
  }

  void end() override { leaveTo(0); }
  void merge() override { sums_.addRows(std::span(table_.rows).subspan(1)); }

 private:
  // A row's total, and what it is one with under recursion.
  struct Sum {
    std::uint32_t row = 0;
    std::uint32_t key = 0;
  };

  struct Call {
    Sum total;
    Sum direct;
  };

  // A row of a place's opcode, or of a built-in function that it calls.
  struct Part {
    FunctionId callee{};
    OpcodeId opcode{};
    std::uint32_t row = 0;
  };

  // Most lines call one function, so the last call spares nearly all look-ups.
  struct KnownSite : Site {
    explicit KnownSite(const Site& site) : Site(site) {}

    Sum place;
    FunctionId lastCallee{};
    Call lastCall;
    // The rows of its last self weights, the latest first. A line has few opcodes.
    std::array<Part, 2> lastParts{};
  };

  struct Open {
    std::uint32_t site = 0;
    // The site whose place has this frame's self weight, and that place's row.
    std::uint32_t owner = 0;
    std::uint32_t place = 0;
    FunctionId builtIn{};  // the internal function or marker that machine code here runs for
    bool inProgram = false;
    bool borrows = false;
    Sum own;
    Call call;
    Amount total;
  };

  void enter(std::uint32_t at) {
    const auto& site = sites_[at];
    const auto& caller = open_[depth_];
    auto& frame = open_[++depth_];
    const bool isMachine = isMachineCode(site.kind);
    const bool isBuiltIn =
        site.kind == FunctionKind::kInternal || site.kind == FunctionKind::kMarker;
    // Other tools' profiles have functions of the program without a file.
    const bool borrows = by_ != By::kFunction && depth_ > 1 && site.kind != FunctionKind::kUser &&
                         (!site.hasFile || (isMachine && caller.inProgram));
    frame = {.site = at,
             .owner = borrows ? caller.owner : at,
             .builtIn = isMachine   ? caller.builtIn
                        : isBuiltIn ? site.function
                                    : FunctionId{},
             .inProgram = caller.inProgram || isProgram(site.kind),
             .borrows = borrows};
    if (!borrows && wants(site)) {
      frame.own = placeOf(at);
      openRows_.enter(frame.own.key);
    }
    frame.place = borrows ? caller.place : frame.own.row;
    if (by_ == By::kCall && depth_ > 1) {
      enterCall(caller, frame);
    }
  }

  void enterCall(const Open& caller, Open& frame) {
    const auto& site = sites_[frame.site];
    if (wants(site) || wants(sites_[caller.site])) {
      frame.call.direct = callOf(caller.site, site).direct;
      openRows_.enter(frame.call.direct.key);
    }
    if (!frame.borrows && caller.place != 0) {
      frame.call.total = callOf(caller.owner, site).total;
      openRows_.enter(frame.call.total.key);
    }
  }

  void leaveTo(std::size_t depth) {
    for (; depth_ > depth; --depth_) {
      const auto& frame = open_[depth_];
      const auto leave = [&](Sum sum, Amount CodeRow::*member) {
        if (sum.row != 0 && openRows_.leave(sum.key)) {
          addTo(table_.rows[sum.row].*member, frame.total);
        }
      };
      leave(frame.own, &CodeRow::total);
      leave(frame.call.total, &CodeRow::total);
      leave(frame.call.direct, &CodeRow::direct);
      addTo(open_[depth_ - 1].total, frame.total);
    }
  }

  bool wants(const Site& site) const { return only_ == FunctionId{} || site.identity == only_; }

  CodeRow rowAt(const Site& site) const {
    if (by_ == By::kFile || by_ == By::kClass) {
      return {site.identity};
    }
    return {site.function, by_ == By::kFunction ? 0 : site.line};
  }

  std::uint32_t keyOf(FunctionId identity, std::uint32_t line, FunctionId callee, bool isDirect) {
    const auto [at, isNew] = keys_.try_emplace({identity, line, callee, isDirect}, keys_.size());
    openRows_.resize(keys_.size());
    return at->second;
  }

  Sum placeOf(std::uint32_t at) {
    auto& place = sites_[at].place;
    if (place.row == 0) {
      const auto& site = sites_[at];
      const auto row = rowAt(site);
      place = {table_.find(row), keyOf(site.identity, site.hasFile ? row.line : 0, {}, false)};
    }
    return place;
  }

  Call callOf(std::uint32_t from, const Site& callee) {
    auto& site = sites_[from];
    if (std::exchange(site.lastCallee, callee.function) == callee.function) {
      return site.lastCall;
    }
    const auto row = table_.find({site.function, site.line, callee.function});
    calls_.resize(table_.rows.size());
    if (calls_[row].total.row == 0) {
      calls_[row] = {{row, keyOf(site.identity, site.line, callee.identity, false)},
                     {row, keyOf(site.identity, 0, callee.identity, true)}};
    }
    return site.lastCall = calls_[row];
  }

  std::uint32_t selfRowOf(const Open& leaf, OpcodeId opcode) {
    if (!leaf.borrows && (by_ < By::kLine || opcode == OpcodeId{})) {
      return leaf.place;
    }
    auto row = rowAt(sites_[leaf.owner]);
    if (leaf.borrows) {
      row.callee = leaf.builtIn != FunctionId{} ? leaf.builtIn : sites_[leaf.site].function;
    } else {
      row.opcode = opcode;
    }
    const auto isIt = [&](const Part& part) {
      return part.callee == row.callee && part.opcode == row.opcode;
    };
    auto& [latest, earlier] = sites_[leaf.owner].lastParts;
    if (!isIt(latest)) {
      earlier = std::exchange(
          latest, isIt(earlier) ? earlier : Part{row.callee, row.opcode, table_.find(row)});
    }
    return latest.row;
  }

  CodeSums& sums_;
  const By by_;
  const FunctionId only_;
  std::vector<KnownSite> sites_;
  std::vector<Call> calls_;  // by row
  HashMap<std::tuple<FunctionId, std::uint32_t, FunctionId, bool>, std::uint32_t> keys_;
  RowTable table_;
  OpenRows openRows_;
  std::vector<Open> open_{1};  // the first is above the root
  std::size_t depth_ = 0;
  std::vector<bool> isOnly_;       // by site, if there is such a function
  std::size_t onlyAt_ = SIZE_MAX;  // where the last path first had it
};

CodeSums::CodeSums(By by, const Function* only) : by_(by), state_(std::make_unique<State>()) {
  only_ = only != nullptr ? siteOf(*only).identity : FunctionId{};
}

CodeSums::~CodeSums() = default;

const std::vector<CodeRow>& CodeSums::rows() const { return state_->table.all(); }

Needs CodeSums::needs() const { return {.calls = by_ == By::kCall, .only = only_}; }

std::unique_ptr<Walk> CodeSums::begin(std::vector<Site> sites, std::size_t /*frames*/) {
  if (by_ == By::kFile || by_ == By::kClass) {
    state_->widened.resize(dictionary().functions.size());
    for (auto& site : sites) {
      widen(site);
    }
  }
  return std::make_unique<CodeWalk>(*this, sites);
}

// All that have a file but no class share a row.
void CodeSums::widen(Site& site) {
  const auto& function = dictionary().functions[site.function];
  const bool inClass = by_ == By::kClass && !function.className.empty();
  site.hasFile = site.hasFile || inClass;
  auto& first = state_->widened[indexOf(site.function)];
  if (site.hasFile && first == FunctionId{}) {
    const std::pair key(inClass ? function.className : "",
                        inClass || by_ == By::kFile ? function.file : "");
    first = state_->firstIn.try_emplace(key, site.function).first->second;
  }
  site.identity = site.hasFile ? first : site.identity;
}

std::size_t CodeSums::bytes() const {
  return Projection::bytes() + 3 * state_->table.size() * sizeof(CodeRow) / 2;
}

Summary CodeSums::summary() const {
  return by_ >= By::kLine       ? Summary::kLines
         : by_ == By::kFunction ? Summary::kFunctions
                                : Summary::kNone;
}

void CodeSums::addRows(std::span<const CodeRow> rows) {
  constexpr std::size_t kAhead = 16;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + kAhead < rows.size() && rows[i + kAhead].function != rows[i + kAhead - 1].function) {
      state_->table.prefetch(rows[i + kAhead].function);
    }
    if (const auto& row = rows[i];
        (by_ == By::kCall || !row.isOnlyACall()) &&
        (only_ == FunctionId{} || isOnly(row.function) || isOnly(row.callee))) {
      state_->table.add(row);
    }
  }
}

}  // namespace hotframe
