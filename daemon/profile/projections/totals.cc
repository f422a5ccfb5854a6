#include "daemon/profile/projections/totals.h"

#include "daemon/profile/hash_tables.h"

namespace hotframe {

std::vector<FunctionId> namesakesOf(const Table<FunctionId, Function>& functions) {
  HashMap<FunctionIdentity, FunctionId> first;
  first.reserve(functions.size());
  std::vector<FunctionId> namesakes(functions.size());
  for (std::uint32_t i = 1; i < functions.size(); ++i) {
    namesakes[i] =
        first.try_emplace(identityOf(functions[FunctionId{i}]), FunctionId{i}).first->second;
  }
  return namesakes;
}

std::vector<bool> outermostCalls(const Stacks& stacks, const std::vector<FunctionId>& namesakes) {
  return outermostFrames(stacks, namesakes.size(), [&](std::uint32_t i) {
    return indexOf(namesakes[indexOf(stacks[StackId{i}].function)]);
  });
}

std::vector<Amount> inclusiveWeights(const Profile& profile) {
  const auto& stacks = profile.dictionary.stacks;
  std::vector<Amount> weights(stacks.size());
  for (const auto& sample : profile.records.samples) {
    addTo(weights[indexOf(sample.stack)], sample.weight);
  }
  for (auto i = stacks.size() - 1; i > 0; --i) {
    addTo(weights[indexOf(stacks[StackId{i}].caller)], weights[i]);
  }
  return weights;
}

}  // namespace hotframe
