#include "tests/bench/store/large_load.h"

#include "daemon/profile/interner.h"

namespace hotframe {
namespace {

constexpr std::uint32_t kLayers = 100;
constexpr std::uint32_t kLayerSize = 500;
constexpr std::uint32_t kLargeRoutes = 20;

}  // namespace

LargeLoad::LargeLoad() : callees_(1 + kLayers * kLayerSize) {
  for (std::uint32_t i = 0; i < kLayers * kLayerSize; ++i) {
    const auto layer = i / kLayerSize;
    const auto name =
        "Layer" + std::to_string(layer) + "Service" + std::to_string(i % kLayerSize / 10);
    const auto owner = R"(App\Domain\Some\Module\)" + name;
    names_.functions.add({owner + "::handle" + std::to_string(i % 10),
                          "src/Domain/" + name + ".php", owner, 10 + 7 * (i % 10)});
    for (auto& callee : callees_[i + 1]) {
      callee = 1 + (layer + 1) * kLayerSize + static_cast<std::uint32_t>(random_() % kLayerSize);
    }
  }
  for (std::uint32_t i = 0; i < kLargeRoutes; ++i) {
    names_.contexts.add(
        {"large", "/" + std::to_string(i), {{kHostLabel, "web1"}, {kUidLabel, "33"}}});
  }
}

Profile LargeLoad::segment(Second start) {
  using namespace std::chrono_literals;
  Interner stacks;
  Records records;
  for (int i = 0; i < 4 * 6400; ++i) {
    StackId stack{};
    auto function = 1 + static_cast<std::uint32_t>(random_() % kLayerSize);
    for (std::uint32_t layer = 0; layer < kLayers; ++layer) {
      const auto choice = static_cast<std::uint32_t>(layer + 1 < kLayers ? random_() % 3 : 0);
      const auto line = names_.functions[FunctionId{function}].firstLine + 2 + choice;
      stack = stacks.intern(Frame{stack, FunctionId{function}, line});
      function = callees_[function][choice];
    }
    const auto context = static_cast<ContextId>(1 + random_() % kLargeRoutes);
    records.samples.push_back(
        {start + 1s * (i / 6400), context, stack, {}, ThreadState::kCpu, 10ms, 1});
  }
  names_.stacks = stacks.take().stacks;
  return extract(names_, std::move(records));
}

}  // namespace hotframe
