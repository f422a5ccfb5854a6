#include "daemon/store/scan/subset.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace hotframe {
namespace {

// The part of the work of an exact answer that a subset aims at, within these numbers of pieces.
constexpr double kSubsetWork = 1.0 / 8;
constexpr double kFewestDraws = 24;
constexpr double kMostDraws = 400;

// Takes the cheapest way through a piece, and wants no walk.
class Weighing final : public Projection {
 public:
  std::unique_ptr<Walk> begin(std::vector<Site> /*sites*/, std::size_t /*frames*/) override {
    return nullptr;
  }
  Needs needs() const override { return {.depth = 0, .onlyInnermost = true}; }
  Summary summary() const override { return Summary::kFunctions; }
};

struct Candidate {
  Piece* piece = nullptr;
  double expected = 0;  // its weight, if each byte of its time weighs the same
  double factor = 0;
  bool isCertain = false;
};

// Pieces that are scaled together.
struct Stratum {
  // Each draw takes the piece at some point of its own step. Those points go round by the golden
  // ratio, so that they do not fall in step with a job that runs each hour or day.
  void draw(std::size_t& turn) {
    const double step = total / draws;
    double rest = 0;
    for (auto& each : candidates) {
      each.isCertain = each.expected >= step || draws >= static_cast<double>(candidates.size());
      each.factor = each.isCertain ? 1 : 0;
      rest += each.isCertain ? 0 : each.expected;
    }
    const double count = std::max(1.0, std::round(rest / step));
    double passed = 0;
    double done = 0;
    const auto point = [&] {
      return (done + std::fmod(0.5 + 0.618'033'988'749'895 * static_cast<double>(turn), 1)) * rest /
             count;
    };
    for (auto& each : candidates) {
      passed += each.isCertain ? 0 : each.expected;
      for (; done < count && point() < passed; ++done, ++turn) {
        each.factor += rest / count / each.expected;
      }
    }
  }

  // False if too few of the drawn pieces have anything that matches, as for a rare route.
  bool scale(double wanted) {
    double rest = total;
    double drawn = 0;
    double hits = 0;
    for (const auto& [piece, expected, factor, isCertain] : candidates) {
      const double weight = factor * piece->weight.real();
      isCertain ? rest -= weight : drawn += weight;
      hits += weight > 0 ? 1 : 0;
    }
    if (std::ranges::all_of(candidates, &Candidate::isCertain)) {
      return true;
    }
    if (rest >= 1 && (drawn == 0 || 4 * hits < wanted)) {
      return false;
    }
    for (auto& each : candidates) {
      if (!each.isCertain) {
        each.factor *= rest >= 1 && each.piece->weight > Amount{} ? rest / drawn : 0;
      }
    }
    return true;
  }

  std::vector<Candidate> candidates;  // by service and time
  double total = 0;
  double draws = 0;
  bool isScaled = false;
};

class Chooser {
 public:
  Chooser(std::span<Piece> pieces, const PieceReader& reader, Scan& scan)
      : reader_(reader), scan_(scan), selector_(scan.selector().withAllSamples()) {
    selector_.state = scan.selector().state;
    for (auto& piece : pieces) {
      if (std::exchange(piece.factor, 0) > 0) {
        pieces_.push_back(&piece);
      }
    }
    std::ranges::stable_sort(pieces_, {}, [](const Piece* piece) {
      return std::tie(piece->service, piece->period.first);
    });
    divide();
  }

  void run(Work exactWork) {
    const auto all = workOf([](const Candidate&) { return 1; });
    if (all > exactWork && scan_.needs().ifTooMuch == IfTooMuch::kReadNone) {
      return scan_.markSubset({0});
    }
    if (all > exactWork) {
      draw(exactWork * kSubsetWork);
    }
    // What is drawn is read twice.
    if (all <= exactWork || 2 * workOf([](auto& each) { return each.factor > 0; }) > all) {
      return forEach([](Candidate& each) { each.piece->factor = 1; });
    }
    scale();
    double read = 0;
    bool isWhole = true;
    forEach([&](Candidate& each) {
      each.piece->factor = each.factor;
      read += each.factor > 0 ? each.piece->weight.real() : 0;
      isWhole = isWhole && each.isCertain;
    });
    if (!isWhole) {
      scan_.markSubset({std::clamp(read / total_, 1e-9, 0.99), keepsTimes() ? step_ : 0 * step_});
    }
  }

 private:
  using Place = std::pair<std::string_view, Second>;

  bool keepsTimes() const { return scan_.grouping().step.count() > 0; }

  void forEach(auto use) {
    for (auto& [place, stratum] : strata_) {
      std::ranges::for_each(stratum.candidates, use);
    }
  }

  Work workOf(auto times) {
    Work sum{};
    forEach([&](const Candidate& each) { sum += each.piece->work * double(times(each)); });
    return sum;
  }

  // Shares the totals out among the pieces. Those that get none have nothing that matches.
  void divide() {
    Period period;
    bool byService = scan_.grouping().contexts;
    for (const auto* piece : pieces_) {
      period.include(piece->period);
      byService = byService && piece->service;
    }
    const auto unit = keepsTimes() ? scan_.grouping().step : std::chrono::hours(1);
    const int mostSteps = keepsTimes() || byService ? 32 : 1000;
    step_ = unit * (1 + (period.last - period.first) / unit / mostSteps);

    struct Stretch {
      double weight = 0;
      Work work{};
    };
    std::map<Place, Stretch> stretches;
    const auto [names, records] = reader_.totals(
        selector_, {.contexts = byService, .step = step_, .hosts = false, .histograms = false});
    for (const auto& sample : records.samples) {
      stretches[{names.contexts[sample.context].service, sample.time}].weight +=
          std::max(sample.weight.real(), 1.0);
    }
    const auto placeOf = [&](const Piece& piece) {
      return Place(byService ? std::string_view(*piece.service) : "",
                   roundedDown(piece.period.first, step_));
    };
    const auto forEachStretch = [&](const Piece& piece, auto use) {
      const auto first = placeOf(piece);
      const auto end = stretches.upper_bound({first.first, piece.period.last});
      for (auto at = stretches.lower_bound(first); at != end; ++at) {
        use(at->second);
      }
    };
    for (const auto* piece : pieces_) {
      forEachStretch(*piece, [&](Stretch& stretch) { stretch.work += piece->work; });
    }
    for (auto* piece : pieces_) {
      double expected = 0;
      forEachStretch(*piece, [&](const Stretch& stretch) {
        expected += stretch.weight * (piece->work / stretch.work);
      });
      if (const auto [service, time] = placeOf(*piece); expected > 0) {
        auto& stratum = strata_[{service, keepsTimes() ? time : Second{}}];
        stratum.candidates.push_back({piece, expected});
        stratum.total += expected;
        total_ += expected;
      }
    }
  }

  void draw(Work wanted) {
    const auto ofADraw = workOf([&](auto& each) { return each.expected / total_; });
    draws_ = std::clamp(wanted / ofADraw, kFewestDraws, kMostDraws);
    for (auto& [place, stratum] : strata_) {
      stratum.draws = drawsFor(stratum);
      stratum.draw(turn_);
    }
  }

  double drawsFor(const Stratum& stratum) const {
    return std::max(1.0, std::round(draws_ * stratum.total / total_));
  }

  // A piece in which nothing matches is not decoded, so further rounds cost little.
  void scale() {
    for (bool isDone = false; !isDone;) {
      for (auto& [place, stratum] : strata_) {
        for (auto& each : stratum.candidates) {
          each.piece->factor = !stratum.isScaled && each.factor > 0 ? 1 : 0;
        }
      }
      Weighing nothing;
      Scan weighing(selector_,
                    {.step = scan_.grouping().step, .hosts = false, .projection = &nothing});
      reader_.weigh(weighing);
      if (weighing.finish().partial) {
        scan_.markPartial();
      }
      isDone = true;
      for (auto& [place, stratum] : strata_) {
        stratum.isScaled = stratum.isScaled || stratum.scale(drawsFor(stratum));
        if (!stratum.isScaled) {
          stratum.draws *= 4;
          stratum.draw(turn_);
          isDone = false;
        }
      }
    }
  }

  const PieceReader& reader_;
  Scan& scan_;
  // Of what the totals know: patterns choose only once the pieces are scaled.
  Selector selector_;
  std::vector<Piece*> pieces_;
  std::chrono::seconds step_{};
  std::map<Place, Stratum> strata_;
  double total_ = 0;
  double draws_ = 0;
  std::size_t turn_ = 0;
};

}  // namespace

void chooseSubset(std::span<Piece> pieces, Work exactWork, const PieceReader& reader, Scan& scan) {
  Work all{};
  for (const auto& piece : pieces) {
    all += piece.factor * piece.work;
  }
  if (scan.mayReadSubset() && all > exactWork) {
    Chooser(pieces, reader, scan).run(exactWork);
  }
}

}  // namespace hotframe
