#include "daemon/query/exports/merge_size.h"

#include "daemon/profile/hash_tables.h"
#include "daemon/profile/projections/projection.h"

namespace hotframe {
namespace {

// Counts distinct frames by keeping a fixed share of their hashes.
class FrameCount final : public Projection {
 public:
  // No QueryLimitError, which a store would count as a refusal.
  struct Exceeded : std::exception {};

  explicit FrameCount(std::size_t limit) : limit_(limit) {}

  Needs needs() const override { return {.ifTooMuch = IfTooMuch::kReadNone}; }
  std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t /*frames*/) override {
    return std::make_unique<Counting>(*this, sites);
  }

 private:
  static constexpr int kSkippedBits = 8;

  class Counting final : public Walk {
   public:
    // The hashes are of names and have no seed, so the same data always gets the same verdict.
    Counting(FrameCount& all, const std::vector<Site>& sites) : all_(all) {
      const auto& functions = all.dictionary().functions;
      for (auto i = all.nameHashes_.size(); i < functions.size(); ++i) {
        const auto& function = functions.all()[i];
        all.nameHashes_.push_back(std::hash<std::string>()(function.name + function.file) +
                                  function.firstLine);
      }
      sites_.reserve(sites.size());
      for (const auto& site : sites) {
        sites_.push_back(mixed(all.nameHashes_[indexOf(site.function)], site.line));
      }
    }

    void add(Path path, std::size_t kept, const Sample& /*sample*/) override {
      open_.resize(kept + 1);
      for (const auto site : path.subspan(kept)) {
        open_.push_back(mixed(open_.back(), sites_[site]));
        if (open_.back() >> (64 - kSkippedBits) == 0) {
          hashes_.push_back(open_.back());
        }
      }
      walked_ += path.size() - kept;
    }
    void end() override {}
    void merge() override {
      all_.hashes_.insert(hashes_.begin(), hashes_.end());
      all_.walked_ += walked_;
      if (all_.hashes_.size() << kSkippedBits > all_.limit_ || all_.walked_ > 8 * all_.limit_) {
        throw Exceeded();
      }
    }

   private:
    static std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
      return ((hash ^ hash >> 32) + more) * 0x9e3779b97f4a7c15;
    }

    FrameCount& all_;
    std::vector<std::uint64_t> sites_;
    std::vector<std::uint64_t> open_{0};  // by depth
    std::vector<std::uint64_t> hashes_;
    std::size_t walked_ = 0;
  };

  const std::size_t limit_;
  std::vector<std::uint64_t> nameHashes_;  // by function
  HashSet<std::uint64_t> hashes_;
  std::size_t walked_ = 0;
};

}  // namespace

bool isTooMuchToMerge(const Source& source, const Selector& selector, std::size_t frames) {
  // Few samples are left to the merge, which tells if their stacks are deeper still. But finding
  // them among all the others may be too much work.
  constexpr std::size_t kDeepStack = 200;
  const bool areFew =
      source.aggregate(selector.withAllSamples(), {.histograms = false}).profile.ticks() <
      frames / kDeepStack;
  try {
    FrameCount count(areFew ? UINT32_MAX : frames);
    return !source.project(selector, count).subset.isWhole();
  } catch (const FrameCount::Exceeded&) {
    return true;
  }
}

}  // namespace hotframe
