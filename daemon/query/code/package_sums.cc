#include "daemon/query/code/package_sums.h"

#include "daemon/profile/packages.h"
#include "daemon/profile/projections/totals.h"

namespace hotframe {

Amount PackageRow::caused() const {
  Amount sum = self;
  addTo(sum, inLibraries);
  for (const auto part : inCalls) {
    addTo(sum, part);
  }
  return sum;
}

class PackageSums::PackageWalk final : public Walk {
 public:
  PackageWalk(PackageSums& sums, std::vector<Owner> sites)
      : sums_(sums), sites_(std::move(sites)), groups_(sums.groups_), rows_(sums.rows_.size()) {
    openRows_.resize(rows_.size());
  }

  void add(Path path, std::size_t kept, const Sample& sample) override {
    // A first script that hands the request to a framework is a part of that.
    const auto root = path.size() > 1 && sites_[path[1]].isKernel
                          ? std::optional(sites_[path[1]].row)
                          : std::nullopt;
    kept = std::exchange(kernelRow_, root) == root ? kept : 0;
    leaveTo(kept);
    for (std::size_t depth = kept; depth < path.size(); ++depth) {
      enter(sites_[path[depth == 0 && root ? 1 : depth]]);
    }
    auto& leaf = open_.back();
    addTo(leaf.total, sample.weight);
    auto& cause = rows_[leaf.cause != 0 ? leaf.cause : leaf.running];
    if (leaf.call) {
      addTo(cause.inCalls.at(indexOf(*leaf.call)), sample.weight);
      return;
    }
    addTo(rows_[leaf.running].self, sample.weight);
    if (&cause != &rows_[leaf.running]) {
      addTo(cause.inLibraries, sample.weight);
    }
    if (!groups_.empty()) {
      addCause(leaf, sample);
    }
  }

  void end() override { leaveTo(0); }

  void merge() override {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      auto& sum = sums_.rows_[i];
      addTo(sum.self, rows_[i].self);
      addTo(sum.inLibraries, rows_[i].inLibraries);
      addTo(sum.total, i == 0 ? rows_[i].caused() : rows_[i].total);
      for (std::size_t kind = 0; kind < sum.inCalls.size(); ++kind) {
        addTo(sum.inCalls[kind], rows_[i].inCalls[kind]);
      }
    }
    for (const auto& [cause, sampled] : causes_) {
      sums_.causes_[cause].add(sampled);
    }
  }

 private:
  struct Open {
    std::uint32_t row = 0;
    std::uint32_t running = 0;  // the innermost package down to here
    std::uint32_t cause = 0;
    std::optional<CallKind> call;
    // The sites of those two packages, and the first below the running one.
    const Owner* runningSite = nullptr;
    const Owner* causeSite = nullptr;
    const Owner* inside = nullptr;
    Amount total;
  };

  void addCause(const Open& leaf, const Sample& sample) {
    const auto group = groups_[indexOf(sample.context)];
    const auto* place = leaf.causeSite != nullptr ? leaf.causeSite : leaf.runningSite;
    const auto inside = leaf.inside != nullptr ? leaf.inside->kind : FunctionKind::kUser;
    if (group == 0 || place == nullptr || !place->isOwn || inside == FunctionKind::kMarker) {
      return;
    }
    const bool isInLibrary = place != leaf.runningSite;
    const auto builtIn =
        inside == FunctionKind::kInternal && !isInLibrary ? leaf.inside->function : FunctionId{};
    causes_[{group, place->function, place->line, builtIn, isInLibrary, sample.state}].add(
        {sample.weight, sample.ticks});
  }

  void enter(const Owner& site) {
    const auto& caller = open_.back();
    const bool isCode = site.row != 0;
    const bool causes = site.isOwn && open_.size() > 1;
    const Open frame{site.row,
                     isCode ? site.row : caller.running,
                     causes ? site.row : caller.cause,
                     isCode || site.call ? site.call : caller.call,
                     isCode ? &site : caller.runningSite,
                     causes ? &site : caller.causeSite,
                     isCode                     ? nullptr
                     : caller.inside != nullptr ? caller.inside
                                                : &site};
    open_.push_back(frame);
    openRows_.enter(site.row);
  }

  void leaveTo(std::size_t depth) {
    while (open_.size() > depth + 1) {
      const Open frame = open_.back();
      open_.pop_back();
      if (openRows_.leave(frame.row)) {
        addTo(rows_[frame.row].total, frame.total);
      }
      addTo(open_.back().total, frame.total);
    }
  }

  PackageSums& sums_;
  const std::vector<Owner> sites_;
  const std::vector<std::uint32_t> groups_;
  std::vector<PackageRow> rows_;
  Causes causes_;
  OpenRows openRows_;
  std::optional<std::uint32_t> kernelRow_;  // of the last sample
  std::vector<Open> open_{1};               // the first is above the root
};

PackageSums::Owner PackageSums::ownerOf(const Function& function) {
  const auto name = packageOf(function);
  if (name.empty()) {
    return {.call = callKindOf(function), .kind = function.kind};
  }
  const auto kind = packageKindOf(function);
  const auto [at, isNew] = positions_.try_emplace({std::string(name), kind}, rows_.size());
  if (isNew) {
    rows_.push_back({std::string(name), kind});
  }
  return {at->second, isOwnCode(function), isKernel(function)};
}

std::unique_ptr<Walk> PackageSums::begin(std::vector<Site> sites, std::size_t /*frames*/) {
  const auto& functions = dictionary().functions.all();
  while (owners_.size() < functions.size()) {
    owners_.push_back(owners_.empty() ? Owner{} : ownerOf(functions[owners_.size()]));
  }
  std::vector<Owner> owners;
  owners.reserve(sites.size());
  for (const auto& site : sites) {
    auto& owner = owners.emplace_back(owners_[indexOf(site.function)]);
    owner.function = site.identity;
    owner.line = site.line;
  }
  for (const auto& contexts = dictionary().contexts.all();
       groupOf_ && groups_.size() < contexts.size();) {
    groups_.push_back(groups_.empty() ? 0 : groupOf_(contexts[groups_.size()]));
  }
  return std::make_unique<PackageWalk>(*this, std::move(owners));
}

}  // namespace hotframe
