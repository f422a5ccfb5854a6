// The call tree, from the roots or from one function down.
#include <algorithm>

#include "daemon/query/code/chosen_function.h"
#include "daemon/query/code/found_tree.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

constexpr std::size_t kMostTreeRows = 100'000;

}  // namespace

TreeAnswer tree(const Source& source, const Parameters& parameters) {
  const double least = parameters.parse("min", parseShare).value_or(0.01);
  const auto deepest = parameters.parse("depth", parseCount).value_or(0);
  const auto selector = parseSelector(parameters);
  const auto unit = source.unit(selector);
  TreeAnswer answer;
  const auto chosen =
      parameters.has("function") ? chooseFunction(source, parameters, answer) : std::nullopt;
  if (!chosen && parameters.has("function")) {
    return answer;
  }
  if (!chosen && parameters.has("file")) {
    throw UsageError("--file chooses between functions of one name: name the function too");
  }
  // Calls that are smaller than this would not find room among the rows.
  const TreeShape shape{.share = std::max(least, 1.0 / kMostTreeRows / 10),
                        .root = chosen ? std::optional(chosen->function) : std::nullopt,
                        .depth = deepest};
  const auto found = findTree(source, selector, shape);
  const auto& [profile, partial, subset] = static_cast<const Selection&>(found);
  const auto& functions = profile.dictionary.functions;
  answer.partial = answer.partial || partial;
  answer.unit = unit.name;
  if (!chosen) {
    answer.profileSeconds = answer.function.totalSeconds = unit.amount(profile.sampled());
    answer.note = profile.records.samples.empty() ? explainNoSamples(source, selector)
                                                  : caveatsOf(source, selector);
  }

  const auto& nodes = found.crown.tree.nodes;
  const auto whole = nodes[0].total - nodes[0].self;
  std::vector<std::uint32_t> byCaller;
  std::vector<std::uint32_t> calleeCounts(nodes.size());
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    ++calleeCounts[nodes[i].parent];
    if (unit.amount(nodes[i].total) >= least * unit.amount(whole)) {
      byCaller.push_back(i);
    }
  }
  const auto order = [&](std::uint32_t i) {
    return std::tuple(nodes[i].parent, -nodes[i].total,
                      identityOf(functions[FunctionId{nodes[i].function}]));
  };
  std::sort(byCaller.begin(), byCaller.end(), [&](auto a, auto b) { return order(a) < order(b); });

  std::vector<std::pair<std::uint32_t, std::uint32_t>> waiting;  // nodes and their depths
  const auto addCallees = [&](std::uint32_t caller, std::uint32_t depth) {
    answer.hiddenCalls += calleeCounts[caller];
    auto at = std::partition_point(byCaller.begin(), byCaller.end(),
                                   [&](auto i) { return nodes[i].parent <= caller; });
    while ((deepest == 0 || depth < deepest) && at != byCaller.begin() &&
           nodes[*--at].parent == caller) {
      waiting.emplace_back(*at, depth);
    }
  };
  addCallees(0, 0);
  while (!waiting.empty() && answer.rows.size() < kMostTreeRows) {
    const auto [i, depth] = waiting.back();
    waiting.pop_back();
    const auto& function = functions[FunctionId{nodes[i].function}];
    answer.rows.push_back(
        {depth,
         {function.name, function.file, function.firstLine, unit.amount(nodes[i].total)},
         unit.amount(nodes[i].self)});
    --answer.hiddenCalls;
    addCallees(i, depth + 1);
  }
  if (!waiting.empty()) {
    answer.note = "the tree is cut off after " + counted(kMostTreeRows, "row") + ": raise --min";
  } else if (answer.rows.empty() && answer.hiddenCalls > 0) {
    answer.note = "no call is as large as --min: lower it";
  }
  return answer;
}

}  // namespace hotframe
