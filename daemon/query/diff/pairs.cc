#include "daemon/query/diff/pairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "daemon/profile/shifting_names.h"

namespace hotframe {
namespace {

using Measures = std::vector<const RowSums*>;
// By first line in the base, how far a file's named functions have moved.
using Shifts = std::map<std::uint32_t, std::int64_t>;

// "{closure:a.php:12}" is "{closure}", and "{class@anonymous:a.php:3}::f" is
// "{class@anonymous}::f".
std::string withoutPlace(const std::string& name) {
  return isNamedByLine(name) ? name.substr(0, name.find(':')) + name.substr(name.rfind('}')) : name;
}

std::string lastPartOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

double amountOf(const RowSums& row) { return row.cpuSeconds + row.otherSeconds; }

// From 0 to 1, which is for equal amounts.
double closeness(const RowSums& base, const RowSums& next) {
  const double before = amountOf(base);
  const double after = amountOf(next);
  return before == after ? 1 : std::min(before, after) / std::max(before, after);
}

// Zero if nothing but the form of their names says that they are the same code.
double likenessOfGenerated(const RowSums& base, const RowSums& next) {
  const int marks = (base.hottestLine == next.hottestLine ? 1 : 0) +
                    (!base.callee.empty() && base.callee == next.callee ? 1 : 0);
  return marks * closeness(base, next);
}

std::int64_t shiftOf(const RowSums& base, const RowSums& next) {
  return std::int64_t{next.line} - base.line;
}

// Above zero if they are likelier the same closure than two.
double likeness(const RowSums& base, const RowSums& next, const Shifts& shifts) {
  if (withoutPlace(base.name) != withoutPlace(next.name)) {
    return -1;
  }
  const auto shift = shiftOf(base, next);
  const auto below = shifts.upper_bound(base.line);
  const auto shiftAbove = below == shifts.begin() ? 0 : std::prev(below)->second;
  // The function above may have grown or shrunk, so alone it says little.
  double score = shift == shiftAbove ? 1.5 : 0;
  if (below != shifts.end()) {
    score = shift == below->second ? 4 : shiftAbove == below->second ? -2 : score;
  }
  score += withoutPlace(base.caller) == withoutPlace(next.caller) ? 2 : 0;
  score += withoutPlace(base.callee) == withoutPlace(next.callee) ? 2 : 0;
  score += base.hottestLine != 0 && base.hottestLine + shift == next.hottestLine ? 1 : 0;
  score += closeness(base, next);
  // Closures that were sampled by chance must not displace those that matter.
  return (score - 0.5) * (1 + std::log1p(static_cast<double>(std::min(base.ticks, next.ticks))));
}

// A file without named functions to go by is unchanged if most of its closures are where they were.
bool areInPlace(const Measures& base, const Measures& next) {
  std::set<std::uint32_t> lines;
  for (const auto* measure : base) {
    lines.insert(measure->line);
  }
  const std::size_t same = std::count_if(next.begin(), next.end(), [&](const RowSums* measure) {
    return lines.contains(measure->line);
  });
  return same >= 3 && 3 * same >= 2 * std::min(base.size(), next.size());
}

class Pairing {
 public:
  Pairing(const std::vector<RowSums>& base, const std::vector<RowSums>& next) {
    for (const auto& measure : base) {
      left_[0].push_back(&measure);
    }
    for (const auto& measure : next) {
      left_[1].push_back(&measure);
    }
  }

  std::vector<MeasurePair> run() {
    using Key = std::optional<std::tuple<std::string, std::string>>;
    const auto named = [](const RowSums& m, const std::string& file) {
      return isNamedByLine(m.name) ? Key() : Key({m.name, file});
    };
    pairUnique([&](const RowSums& m, int) { return named(m, m.file); });
    // Two checkouts may differ in their folder, and a function may have changed its file.
    pairUnique([&](const RowSums& m, int) { return named(m, lastPartOf(m.file)); });
    pairUnique([&](const RowSums& m, int) { return named(m, ""); });
    pairUnique([&](const RowSums& m, int) {
      return m.name == m.file ? Key({"", lastPartOf(m.file)}) : Key();
    });
    for (auto& [name, generated] : grouped([](const RowSums&m, int) {
           return isNamedByHash(m.name) && !isNamedByLine(m.name)
                      ? std::optional(withoutHashes(lastPartOf(m.name)))
                      : std::nullopt;
         })) {
      pairGenerated(generated[0], generated[1]);
    }
    noteMoves();
    pairUnique([&](const RowSums& m, int side) {
      return m.name == m.file ? Key({"", newFileOf(m, side)}) : Key();
    });
    for (auto& [file, closures] : grouped([&](const RowSums&m, int side) {
           return isNamedByLine(m.name) ? std::optional(newFileOf(m, side)) : std::nullopt;
         })) {
      if (shifts_[file].empty() && areInPlace(closures[0], closures[1])) {
        shifts_[file][std::numeric_limits<std::uint32_t>::max()] = 0;
      }
      align(closures[0], closures[1], shifts_[file]);
    }
    pairUnique([](const RowSums& m, int) { return Key({m.name, m.file}); });

    dropPaired();
    for (const auto* measure : left_[0]) {
      pairs_.push_back({measure, nullptr});
    }
    for (const auto* measure : left_[1]) {
      pairs_.push_back({nullptr, measure});
    }
    return std::move(pairs_);
  }

 private:
  void pair(const RowSums* base, const RowSums* next) {
    pairs_.push_back({base, next});
    paired_.insert({base, next});
  }

  void dropPaired() {
    for (auto& side : left_) {
      std::erase_if(side, [&](const RowSums* measure) { return paired_.contains(measure); });
    }
    paired_.clear();
  }

  // The measures that are left, by key and side. Those without a key are passed over.
  template <typename KeyOf,
            typename Key = typename std::invoke_result_t<KeyOf, const RowSums&, int>::value_type>
  std::map<Key, std::array<Measures, 2>> grouped(KeyOf keyOf) {
    dropPaired();
    std::map<Key, std::array<Measures, 2>> groups;
    for (const int side : {0, 1}) {
      for (const auto* measure : left_[side]) {
        if (auto key = keyOf(*measure, side)) {
          groups[std::move(*key)][side].push_back(measure);
        }
      }
    }
    return groups;
  }

  template <typename KeyOf>
  void pairUnique(KeyOf keyOf) {
    for (const auto& [key, sides] : grouped(keyOf)) {
      if (sides[0].size() == 1 && sides[1].size() == 1) {
        pair(sides[0].front(), sides[1].front());
      }
    }
  }

  // The largest choose first, so that those sampled by chance cannot take their partners.
  void pairGenerated(Measures& base, Measures& next) {
    if (!spend(base.size() * next.size())) {
      return;
    }
    std::stable_sort(base.begin(), base.end(), [](const RowSums* a, const RowSums* b) {
      return amountOf(*a) > amountOf(*b);
    });
    for (const auto* row : base) {
      const auto best = std::max_element(next.begin(), next.end(), [&](auto* a, auto* b) {
        return likenessOfGenerated(*row, *a) < likenessOfGenerated(*row, *b);
      });
      if (best != next.end() && likenessOfGenerated(*row, **best) > 0) {
        pair(row, *best);
        next.erase(best);
      }
    }
  }

  bool spend(std::size_t cells) {
    const bool fits = cells <= cellsLeft_;
    cellsLeft_ -= fits ? cells : 0;
    return fits;
  }

  // Pairs within one file come first, so a file counts as renamed only if nothing stayed in it.
  void noteMoves() {
    for (const auto& [base, next] : pairs_) {
      const auto& file = renamed_.try_emplace(base->file, next->file).first->second;
      if (file == next->file && base->name != base->file && base->line != 0) {
        shifts_[file][base->line] = shiftOf(*base, *next);
      }
    }
  }

  std::string newFileOf(const RowSums& measure, int side) const {
    const auto found = side == 0 ? renamed_.find(measure.file) : renamed_.end();
    return found == renamed_.end() ? measure.file : found->second;
  }

  // Edits keep a file's closures in order, but either side may lack some: they are new, or had no
  // sample. So this is the alignment of two sequences.
  void align(Measures& base, Measures& next, const Shifts& shifts) {
    const auto width = next.size() + 1;
    const auto cells = (base.size() + 1) * width;
    if (!spend(cells)) {
      return;
    }
    for (auto* side : {&base, &next}) {
      std::sort(side->begin(), side->end(), [](const RowSums* a, const RowSums* b) {
        return std::tie(a->line, a->name) < std::tie(b->line, b->name);
      });
    }
    std::vector<double> best(cells);
    for (std::size_t i = 1; i <= base.size(); ++i) {
      for (std::size_t j = 1; j < width; ++j) {
        best[i * width + j] = std::max(
            {best[(i - 1) * width + j], best[i * width + j - 1],
             best[(i - 1) * width + j - 1] + likeness(*base[i - 1], *next[j - 1], shifts)});
      }
    }
    for (auto i = base.size(), j = next.size(); i > 0 && j > 0;) {
      if (best[i * width + j] == best[(i - 1) * width + j]) {
        --i;
      } else if (best[i * width + j] == best[i * width + j - 1]) {
        --j;
      } else {
        pair(base[--i], next[--j]);
      }
    }
  }

  std::array<Measures, 2> left_;
  std::set<const RowSums*> paired_;  // and still in left_
  std::vector<MeasurePair> pairs_;
  std::map<std::string, std::string> renamed_;
  std::map<std::string, Shifts> shifts_;  // by new file
  // Once these are used up, closures and generated code are paired by name.
  std::size_t cellsLeft_ = 4'000'000;
};

}  // namespace

std::vector<MeasurePair> pairMeasures(const std::vector<RowSums>& base,
                                      const std::vector<RowSums>& next) {
  return Pairing(base, next).run();
}

}  // namespace hotframe
