// Valgrind's callgrind format: for each function, the cost of its lines and of the calls on them.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/formats/writers.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/profile/projections/totals.h"

namespace hotframe {
namespace {

struct Cost {
  Amount weight{};
  std::uint64_t ticks = 0;

  void add(const Cost& more) {
    addTo(weight, more.weight);
    addTo(ticks, more.ticks);
  }
};

// A function, a line of it, and the function that it called there.
using CallSite = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;
constexpr std::uint32_t kOwnCost = ~0U;

// Readers take the sum of the calls to a function as its inclusive cost. So the function numbered
// `root` calls each stack's first frame, and a call to a function that is already on the stack
// costs nothing, which counts recursion once.
std::vector<std::pair<CallSite, Cost>> costsOf(const Profile& profile,
                                               const FunctionList& functions, std::uint32_t root) {
  const auto& stacks = profile.dictionary.stacks;
  const auto functionOf = [&](std::uint32_t i) {
    return i == 0 ? root : functions.numberOf(stacks[StackId{i}].function);
  };
  const auto callerOf = [&](std::uint32_t i) { return indexOf(stacks[StackId{i}].caller); };

  HashMap<CallSite, Cost> costs;
  std::vector<Cost> totals(stacks.size());
  for (const auto& sample : profile.records.samples) {
    const auto i = indexOf(sample.stack);
    totals[i].add({sample.weight, sample.ticks});
    costs[{functionOf(i), stacks[sample.stack].line, kOwnCost}].add({sample.weight, sample.ticks});
  }
  const auto outermost = outermostFrames(stacks, root, functionOf);
  for (auto i = stacks.size() - 1; i > 0; --i) {
    const auto caller = callerOf(i);
    totals[caller].add(totals[i]);
    if (totals[i].weight != Amount{}) {
      costs[{functionOf(caller), stacks[StackId{caller}].line, functionOf(i)}].add(
          {outermost[i] ? totals[i].weight : Amount{}, totals[i].ticks});
    }
  }

  std::vector<std::pair<CallSite, Cost>> sorted(costs.begin(), costs.end());
  std::sort(sorted.begin(), sorted.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  return sorted;
}

// The format gives a name a number when it first appears, and from then on uses the number alone.
class NumberedNames {
 public:
  std::string operator()(std::string_view name) {
    if (name.find_first_not_of(' ') == std::string_view::npos) {
      name = "???";
    }
    const auto [at, isNew] = numbers_.try_emplace(name, numbers_.size() + 1);
    return isNew ? fmt::format("({}) {}", at->second, name) : fmt::format("({})", at->second);
  }

 private:
  HashMap<std::string_view, std::size_t> numbers_;
};

}  // namespace

std::string toCallgrind(const Excerpt& excerpt) {
  const FunctionList functions(excerpt.profile.dictionary);
  const Function everything;
  auto entries = functions.entries();
  // The format knows a function by its name and file alone.
  for (auto& [name, file, function] : entries) {
    name += function->hasNamesake ? fmt::format(":{}", function->firstLine) : "";
  }
  const auto root = static_cast<std::uint32_t>(entries.size());
  entries.push_back({"[all]", "", &everything});

  const auto [unit, divisor] = wholeUnitOf(excerpt);
  auto event = excerpt.unit.isTime() ? excerpt.measure() + (unit == "nanoseconds" ? "_ns" : "_us")
               : excerpt.unit.measure.empty() ? unit
                                              : excerpt.measure();
  std::replace_if(
      event.begin(), event.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  auto text = fmt::format("# callgrind format\nversion: 1\ncreator: hotframe " HOTFRAME_VERSION
                          "\ncmd: {}\npositions: line\nevents: {}\nsummary: {}\n",
                          excerpt.title, event, excerpt.profile.sampled().exact() / divisor);

  NumberedNames files;
  NumberedNames names;
  const auto out = std::back_inserter(text);
  auto current = kOwnCost;
  for (const auto& [site, cost] : costsOf(excerpt.profile, functions, root)) {
    const auto [function, line, callee] = site;
    if (std::exchange(current, function) != function) {
      fmt::format_to(out, "\nfl={}\nfn={}\n", files(entries[function].file),
                     names(entries[function].name));
    }
    if (callee != kOwnCost) {
      const auto& called = entries[callee];
      fmt::format_to(out, "cfl={}\ncfn={}\ncalls={} {}\n", files(called.file), names(called.name),
                     std::max<std::uint64_t>(1, cost.ticks), called.function->firstLine);
    }
    fmt::format_to(out, "{} {}\n", line, cost.weight.exact() / divisor);
    limitExport(text.size());
  }
  return text;
}

}  // namespace hotframe
