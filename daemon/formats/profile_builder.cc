#include "daemon/formats/profile_builder.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/formats/excerpt.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/profile/interner.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

constexpr std::size_t kMaxForeignFrames = 30'000'000;  // of all stacks together
// A query holds some 64 bytes for each frame of the deepest stack.
constexpr std::size_t kMaxForeignDepth = 2'000'000;
constexpr std::size_t kMaxForeignSamples = 5'000'000;
constexpr std::size_t kMaxForeignNames = std::size_t{512} << 20;

struct UnitSpellings {
  std::array<std::string_view, 4> words;
  std::string_view unit;
  std::int64_t weight;
};

constexpr auto kKnownUnits = std::to_array<UnitSpellings>({
    {{"ns", "nanosecond", "nanoseconds"}, "seconds", 1},
    {{"us", "µs", "microsecond", "microseconds"}, "seconds", 1000},
    {{"ms", "millisecond", "milliseconds"}, "seconds", 1'000'000},
    {{"s", "sec", "second", "seconds"}, "seconds", 1'000'000'000},
    {{"b", "byte", "bytes"}, "bytes", 1000},
    {{"kb", "kib", "kilobyte", "kilobytes"}, "bytes", 1000 << 10},
    {{"mb", "mib", "megabyte", "megabytes"}, "bytes", 1000 << 20},
    {{"", "count", "sample", "samples"}, "samples", 1000},
});

}  // namespace

CountUnit CountUnit::named(std::string_view word) {
  const auto lower = absl::AsciiStrToLower(std::string(word));
  for (const auto& [words, unit, weight] : kKnownUnits) {
    if (lower.empty() ? unit == "samples" : std::count(words.begin(), words.end(), lower) > 0) {
      return {unit == "seconds" ? Unit() : Unit{std::string(unit), 1000}, weight};
    }
  }
  return {{std::string(word), 1000}};
}

struct ProfileBuilder::State {
  CountUnit unit;
  Interner names;
  std::vector<Frame> places;
  HashMap<std::pair<FunctionId, std::uint32_t>, Place> knownPlaces;
  std::vector<Place> frames;
  std::vector<std::uint32_t> starts{0};  // of each sample's frames, and of the next one's
  std::vector<Sample> samples;
  Amount total{};
  long double roundedAway = 0;

  std::span<const Place> framesOf(std::uint32_t sample) const {
    return std::span(frames).subspan(starts[sample], starts[sample + 1] - starts[sample]);
  }

  void limitNames() const {
    if (names.bytes() > kMaxForeignNames) {
      throw std::runtime_error("its names and labels take more than 512 MiB, which is the limit");
    }
  }
};

ProfileBuilder::ProfileBuilder(CountUnit unit) : state_(std::make_unique<State>()) {
  state_->unit = std::move(unit);
}

ProfileBuilder::~ProfileBuilder() = default;

FunctionId ProfileBuilder::function(Function function) {
  const auto& name = function.name;
  if (name.empty()) {
    function.name = "[unknown]";
  }
  if (name.ends_with("_[k]")) {
    function.kind = FunctionKind::kNative;
  } else if (name.ends_with("_[j]")) {
    function.kind = FunctionKind::kGenerated;
  } else if (name.starts_with('[') && name.ends_with(']')) {
    function.kind = FunctionKind::kMarker;
  } else if (const auto colons = name.rfind("::"); colons != std::string::npos) {
    function.className = name.substr(0, colons);
  }
  state_->limitNames();
  return state_->names.intern(function);
}

ProfileBuilder::Place ProfileBuilder::place(FunctionId function, std::uint32_t line) {
  const auto [at, isNew] =
      state_->knownPlaces.try_emplace({function, line}, static_cast<Place>(state_->places.size()));
  if (isNew) {
    state_->places.push_back({{}, function, line});
  }
  return at->second;
}

ContextId ProfileBuilder::context(const Context& context) {
  state_->limitNames();
  return state_->names.intern(context);
}

void ProfileBuilder::push(std::span<const Place> frames) {
  if (state_->frames.size() + frames.size() > kMaxForeignFrames) {
    throw std::runtime_error("its stacks have more than 30 million frames, which is the limit");
  }
  if (state_->frames.size() + frames.size() - state_->starts.back() > kMaxForeignDepth) {
    throw std::runtime_error("a stack is more than 2 million frames deep, which is the limit");
  }
  for (const auto frame : frames) {
    state_->frames.push_back(frame);
  }
}

void ProfileBuilder::add(Sample sample, long double count) {
  auto& state = *state_;
  const auto exact = count * static_cast<long double>(state.unit.weight);
  constexpr double kLargestTotal = 1e24;
  if (exact + state.total.real() >= kLargestTotal) {
    throw std::runtime_error(fmt::format("its total is over {:.2g} {}, which is the limit",
                                         kLargestTotal * state.unit.unit.amount(Amount(1)),
                                         printable(state.unit.unit.name)));
  }
  sample.weight = Amount(static_cast<Int128>(std::round(exact)));
  addTo(state.total, sample.weight);
  state.roundedAway += exact - static_cast<long double>(sample.weight.exact());
  if (sample.weight == Amount{}) {
    state.frames.resize(state.starts.back());
    return;
  }
  if (state.samples.size() == kMaxForeignSamples) {
    throw std::runtime_error("it has more than 5 million stacks, which is the limit");
  }
  if (state.frames.size() == state.starts.back()) {
    state.frames.push_back(place(function({}), 0));
  }
  state.starts.push_back(static_cast<std::uint32_t>(state.frames.size()));
  state.samples.push_back(sample);
}

// In sorted order a stack shares with the one before it all that it shares with any, so the tree
// grows without a single look-up.
ForeignProfile ProfileBuilder::finish() {
  auto& state = *state_;
  std::vector<std::uint32_t> order(state.samples.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) {
    order[i] = i;
  }
  std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    const auto left = state.framesOf(a);
    const auto right = state.framesOf(b);
    return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end());
  });

  ForeignProfile result{{state.names.take()}, state.unit.unit};
  auto& [dictionary, records] = result.profile;
  std::span<const Place> previous;
  std::vector<StackId> path{StackId{}};
  for (const auto i : order) {
    const auto frames = state.framesOf(i);
    auto sample = state.samples[i];
    if (frames.size() == 1 && result.unit.isTime() &&
        dictionary.functions[state.places[indexOf(frames[0])].function].name == kLostFrame) {
      records.losses.push_back({sample.time, sample.context, LossCause::kUnknown, sample.weight});
      continue;
    }
    auto next = std::mismatch(frames.begin(), frames.end(), previous.begin(), previous.end()).first;
    path.resize(1 + (next - frames.begin()));
    for (; next != frames.end(); ++next) {
      auto frame = state.places[indexOf(*next)];
      frame.caller = path.back();
      path.push_back(dictionary.stacks.add(frame));
    }
    previous = frames;
    sample.stack = path.back();
    records.samples.push_back(sample);
  }
  if (std::abs(state.roundedAway) > 1e-4L * state.total.real()) {
    result.warnings.emplace_back(
        "its counts were rounded, which changed their total: if they are seconds, add --unit s");
  }
  return result;
}

}  // namespace hotframe
