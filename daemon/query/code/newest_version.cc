#include "daemon/query/code/newest_version.h"

#include <algorithm>

#include "daemon/profile/projections/projection.h"

namespace hotframe {
namespace {

// When the function ran, by the context and by the id that it had.
class Appearances final : public Projection {
 public:
  using Periods = std::map<std::pair<ContextId, FunctionId>, Period>;

  explicit Appearances(const Function& function) : identity_(siteOf(function).identity) {}

  bool wantsContexts() const override { return true; }
  std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t /*frames*/) override {
    return std::make_unique<Search>(*this, std::move(sites));
  }

  Periods periods;

 private:
  class Search final : public Walk {
   public:
    Search(Appearances& all, std::vector<Site> sites) : all_(all), sites_(std::move(sites)) {}

    void add(Path path, std::size_t kept, const Sample& sample) override {
      innermost_.resize(kept + 1);
      for (const auto at : path.subspan(kept)) {
        const auto& site = sites_[at];
        innermost_.push_back(site.identity == all_.identity_ ? site.function : innermost_.back());
      }
      if (innermost_.back() != FunctionId{}) {
        periods_[{sample.context, innermost_.back()}].include(sample.time);
      }
    }
    void end() override {}
    void merge() override {
      for (const auto& [key, period] : periods_) {
        all_.periods[key].include(period);
      }
    }

   private:
    Appearances& all_;
    std::vector<Site> sites_;
    std::vector<FunctionId> innermost_{FunctionId{}};  // by depth
    Periods periods_;
  };

  const FunctionId identity_;
};

std::optional<FunctionVersion> newestIn(const Source& source, const Selector& selector,
                                        const Function& function, std::chrono::seconds step) {
  Appearances found(function);
  source.aggregate(selector,
                   {.step = step, .hosts = false, .histograms = false, .projection = &found});
  // A higher number is a later release, which decides between two that ran at the same time.
  std::map<std::tuple<std::size_t, std::string_view, std::uint32_t>, Period> versions;
  for (const auto& [key, period] : found.periods) {
    const auto release = found.dictionary().contexts[key.first].release();
    versions[{release.size(), release, found.dictionary().functions[key.second].firstLine}].include(
        period);
  }
  if (versions.empty()) {
    return std::nullopt;
  }
  const auto [size, release, firstLine] =
      std::ranges::max_element(versions, {}, [](const auto& version) {
        return std::tuple(version.second.last, version.second.first, version.first);
      })->first;
  return FunctionVersion{std::string(release), firstLine};
}

}  // namespace

// It looks back from the end, over ever longer stretches.
std::optional<FunctionVersion> newestVersion(const Source& source, const ChosenFunction& chosen) {
  using namespace std::chrono_literals;
  const auto period = source.period();
  const auto first = std::max(chosen.selector.since, period.first);
  auto selector = chosen.selector;
  selector.until = std::min(selector.until, period.last + 1s);
  for (std::chrono::seconds length = 5min; selector.until > first; length *= 4) {
    selector.since =
        selector.until - first > length ? selector.until - length : chosen.selector.since;
    if (auto version = newestIn(source, selector, chosen.function,
                                length <= 5min ? 1s
                                : length <= 6h ? 60s
                                               : 3600s)) {
      return version;
    }
    selector.until = selector.since;
  }
  return std::nullopt;
}

}  // namespace hotframe
