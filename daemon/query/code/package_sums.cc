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
      : sums_(sums), sites_(std::move(sites)), rows_(sums.rows_.size()) {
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
  }

 private:
  struct Open {
    std::uint32_t row = 0;
    std::uint32_t running = 0;  // the innermost package down to here
    std::uint32_t cause = 0;
    std::optional<CallKind> call;
    Amount total;
  };

  void enter(const Owner& site) {
    const auto& caller = open_.back();
    const bool isCode = site.row != 0;
    const Open frame{site.row, isCode ? site.row : caller.running,
                     site.isOwn && open_.size() > 1 ? site.row : caller.cause,
                     isCode || site.call ? site.call : caller.call};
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
  std::vector<PackageRow> rows_;
  OpenRows openRows_;
  std::optional<std::uint32_t> kernelRow_;  // of the last sample
  std::vector<Open> open_{1};               // the first is above the root
};

PackageSums::Owner PackageSums::ownerOf(const Function& function) {
  const auto name = packageOf(function);
  if (name.empty()) {
    return {.call = callKindOf(function)};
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
    owners.push_back(owners_[indexOf(site.function)]);
  }
  return std::make_unique<PackageWalk>(*this, std::move(owners));
}

}  // namespace hotframe
