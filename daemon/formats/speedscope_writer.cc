// speedscope's own JSON: one sampled profile, in order of time.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "daemon/formats/tracks.h"
#include "daemon/formats/writers.h"
#include "daemon/profile/projections/cut_tree.h"

namespace hotframe {
namespace {

nlohmann::json speedscopeFrames(const FunctionList& functions) {
  auto frames = nlohmann::json::array();
  for (const auto& entry : functions.entries()) {
    auto& frame = frames.emplace_back();
    frame["name"] = entry.name;
    if (!entry.file.empty()) {
      frame["file"] = entry.file;
      frame["line"] = entry.function->firstLine;
    }
  }
  return frames;
}

}  // namespace

std::string toSpeedscope(const Excerpt& excerpt) {
  const auto& dictionary = excerpt.profile.dictionary;
  const FunctionList functions(dictionary);
  const auto& unit = excerpt.unit;
  const auto whole = wholeUnitOf(excerpt);
  const auto amount = [&](Amount weight) {
    return unit.isTime() ? fmt::format("{}", weight.exact() / whole.divisor)
                         : fmt::to_string(unit.amount(weight));
  };

  // The stacks are nearly all of the file, so they go straight to text.
  std::string stacks;
  std::string weights;
  std::vector<std::uint32_t> path;
  const auto addPath = [&](Amount weight) {
    const auto* comma = weights.empty() ? "" : ",";
    fmt::format_to(std::back_inserter(stacks), "{}[{}]", comma, fmt::join(path, ","));
    weights.append(comma).append(amount(weight));
    limitExport(stacks.size() + weights.size());
  };
  if (excerpt.step.count() == 0 && excerpt.profile.records.requests.empty()) {
    // There is no order to keep, so stacks that differ only in their lines merge.
    wholeTreeOf(excerpt.profile, functions.numbers())
        .walk(
            [&](const CallTree::Node& node) {
              path.push_back(node.function);
              if (node.self > Amount{}) {
                addPath(node.self);
              }
              return true;
            },
            [&](const CallTree::Node& /*node*/) { path.pop_back(); });
  } else {
    for (const auto& track : tracksOf(excerpt)) {
      for (const auto& step : track.steps) {
        path.clear();
        for (const auto stack : dictionary.path(step.stack)) {
          path.push_back(functions.numberOf(dictionary.stacks[stack].function));
        }
        addPath(step.weight);
      }
    }
  }

  const auto* otherUnit = unit.name == "bytes" ? "bytes" : "none";
  return fmt::format(
      R"({{"$schema":"https://www.speedscope.app/file-format-schema.json",)"
      R"("exporter":"hotframe )" HOTFRAME_VERSION
      R"(","name":{0},"shared":{{"frames":{1}}},"profiles":[{{"type":"sampled","name":{0},)"
      R"("unit":"{2}","startValue":0,"endValue":{3},"samples":[{4}],"weights":[{5}]}}]}})"
      "\n",
      nlohmann::json(excerpt.title).dump(), speedscopeFrames(functions).dump(),
      unit.isTime() ? whole.unit : otherUnit, amount(excerpt.profile.sampled()), stacks, weights);
}

}  // namespace hotframe
