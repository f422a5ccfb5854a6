#include "daemon/query/exports/pieces.h"

#include "daemon/profile/projections/projection.h"
#include "daemon/profile/tally.h"

namespace hotframe {
namespace {

class Pieces final : public Projection {
 public:
  Pieces(bool contexts, const std::function<void(const Profile&)>& take, std::size_t size)
      : contexts_(contexts), take_(take), size_(size) {}

  bool wantsContexts() const override { return contexts_; }
  Needs needs() const override { return {.ifTooMuch = IfTooMuch::kReadAll}; }
  std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t /*frames*/) override {
    return std::make_unique<Gathering>(*this, std::move(sites));
  }

 private:
  class Gathering final : public Walk {
   public:
    Gathering(Pieces& all, std::vector<Site> sites) : all_(all), sites_(std::move(sites)) {}

    void add(Path path, std::size_t kept, const Sample& sample) override {
      // The next piece has to begin with this whole path again.
      if (frames_.size() + samples_.size() > all_.size_ + 2 * path.size()) {
        const std::lock_guard lock(all_.mutex());
        merge();
      }
      open_.resize(std::min(open_.size(), kept + 1));
      for (const auto at : path.subspan(open_.size() - 1)) {
        const auto& site = sites_[at];
        open_.push_back(frames_.add({open_.back(), site.function, site.line, site.tier}));
      }
      samples_.add(
          Sample{{}, sample.context, open_.back(), {}, sample.state, sample.weight, sample.ticks});
    }
    void end() override {}

    void merge() override {
      Interner names;
      Importer imported(all_.dictionary(), names);
      Profile piece{{}, samples_.take()};
      for (auto& sample : piece.records.samples) {
        sample.context = imported(sample.context);
      }
      Stacks stacks;
      stacks.reserve(frames_.size());
      for (auto frame : std::span(frames_.all()).subspan(1)) {
        frame.function = imported(frame.function);
        stacks.add(frame);
      }
      piece.dictionary = names.take();
      piece.dictionary.stacks = std::move(stacks);
      frames_.clear();
      open_.resize(1);
      all_.take_(piece);
    }

   private:
    Pieces& all_;
    std::vector<Site> sites_;
    Stacks frames_;
    std::vector<StackId> open_{StackId{}};  // by depth
    Tally samples_;
  };

  const bool contexts_;
  const std::function<void(const Profile&)>& take_;
  const std::size_t size_;
};

}  // namespace

// Each hour is a question of its own, so that a slow reader does not keep a whole store's files
// open.
bool forEachPiece(const Source& source, const Selector& selector, bool contexts,
                  const std::function<void(const Profile&)>& take, std::size_t pieceSize) {
  constexpr std::chrono::hours kSlice{1};
  const auto totals =
      source.aggregate(selector.withAllSamples(), {.step = kSlice, .histograms = false});
  std::map<Second, Amount> hours;
  for (const auto& sample : totals.profile.records.samples) {
    addTo(hours[sample.time], sample.weight);
  }
  bool partial = totals.partial;
  for (const auto& [hour, weight] : hours) {
    auto slice = selector;
    slice.since = std::max(selector.since, hour);
    slice.until = std::min<Second>(selector.until, hour + kSlice);
    Pieces pieces(contexts, take, pieceSize);
    const auto found = source.aggregate(slice, {.histograms = false, .projection = &pieces});
    // Retention may have taken the hour meanwhile.
    const auto left =
        selector.choosesAmongSamples()
            ? source.aggregate(slice.withAllSamples(), {.histograms = false}).profile.sampled()
            : found.profile.sampled();
    partial = partial || found.partial || left < weight;
  }
  return partial;
}

}  // namespace hotframe
