#include "daemon/formats/pyroscope.h"

#include <cmath>
#include <span>

#include "daemon/formats/writers.h"
#include "daemon/profile/interner.h"
#include "daemon/profile/projections/call_tree.h"
#include "daemon/profile/tally.h"
#include "proto/cut_text.h"

namespace hotframe::pyroscope {
namespace {

// Frames of less than that weight become one under each caller.
Profile withoutSmallCalls(const Profile& profile, Amount least, bool keepsLabels) {
  const auto& stacks = profile.dictionary.stacks;
  const auto weights = inclusiveWeights(profile);
  Interner names;
  Importer imported(profile.dictionary, names);
  Tally sums;
  for (auto sample : profile.records.samples) {
    auto kept = sample.stack;
    while (kept != StackId{} && weights[indexOf(kept)] < least) {
      kept = stacks[kept].caller;
    }
    const bool isCut = kept != sample.stack;
    sample.stack = imported(kept);
    if (isCut) {
      const Function small{.name = CallTree::kSmallCalls, .kind = FunctionKind::kMarker};
      sample.stack = names.intern(Frame{sample.stack, names.intern(small)});
    }
    const auto& context = profile.dictionary.contexts[sample.context];
    sample.context = names.intern(keepsLabels ? context : context.brief());
    sample.opcode = {};
    sums.add(sample);
  }
  return {names.take(), sums.take()};
}

}  // namespace

void fitContexts(Dictionary& names) {
  // A series has 30 labels, among them the service, route and state, and some of Pyroscope's own.
  constexpr std::size_t kMaxLabels = 20;
  // It takes 1,024 bytes of a key and 2,048 of a value, and a byte may be spelled with four.
  constexpr std::size_t kMaxKeyBytes = 1000;
  constexpr std::size_t kMaxValueBytes = 512;
  Table<ContextId, Context> fitted;
  for (auto context : std::span(names.contexts.all()).subspan(1)) {
    context.service = std::string(cutText(context.service, kMaxValueBytes));
    context.route = std::string(cutText(context.route, kMaxValueBytes));
    std::size_t others = 0;
    for (const auto& [key, value] : std::exchange(context.labels, {})) {
      if (isDaemonsLabel(key) || (key.size() <= kMaxKeyBytes && ++others <= kMaxLabels)) {
        context.labels.emplace_back(key, cutText(value, kMaxValueBytes));
      }
    }
    fitted.add(std::move(context));
  }
  names.contexts = std::move(fitted);
}

PprofFile toPprof(const Excerpt& excerpt) {
  PprofFile file;
  const auto writer = pprofWriter(excerpt, [&](std::string_view more) { file.zipped += more; });
  writer->add(excerpt.profile);
  writer->finish();
  // gzip ends with the size, lowest byte first.
  for (auto byte = file.zipped.rbegin(); byte != file.zipped.rbegin() + 4; ++byte) {
    file.unzippedBytes = file.unzippedBytes << 8 | static_cast<unsigned char>(*byte);
  }
  return file;
}

bool shrinkToFit(Excerpt& excerpt) {
  // A scrape of memory has the blocks as well, in as many samples again.
  const std::size_t times = memoryMeasure(excerpt.unit.measure) != nullptr ? 2 : 1;
  const auto fits = [&] {
    return times * excerpt.profile.records.samples.size() <= kMaxSamples &&
           times * toPprof(excerpt).unzippedBytes <= kMaxBytes;
  };
  fitContexts(excerpt.profile.dictionary);
  if (fits()) {
    return false;
  }
  const auto whole = std::move(excerpt.profile);
  // Labels go only if even a tree of the calls with 1% is too large with them.
  for (const auto& [keepsLabels, largest] : {std::pair(true, 0.01), {false, 2.0}}) {
    for (int doublings = 0; std::ldexp(1e-5, doublings) < largest; ++doublings) {
      excerpt.profile = withoutSmallCalls(
          whole, scaled(whole.sampled(), std::ldexp(1e-5, doublings)), keepsLabels);
      if (fits()) {
        return true;
      }
    }
  }
  return true;
}

}  // namespace hotframe::pyroscope
