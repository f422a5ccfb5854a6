#include "daemon/ingest/spans/span_facts.h"

#include <algorithm>

namespace hotframe {
namespace {

// Of the neighbours that are closest in time the larger stays, so that no peak is lost.
void thinOut(std::vector<Fact>& sizes) {
  const Duration gap = (sizes.back().time - sizes.front().time) / (std::ssize(sizes) / 2);
  std::vector<Fact> kept;
  Time from;
  for (const Fact& size : sizes) {
    if (kept.empty() || size.time - from > gap) {
      kept.push_back(size);
      from = size.time;
    } else if (size.bytes > kept.back().bytes) {
      kept.back() = size;
    }
  }
  kept.resize(std::min(kept.size(), sizes.size() / 2 + 1));
  sizes = std::move(kept);
}

}  // namespace

void SpanFacts::add(std::uint64_t request, const Fact& fact) {
  change(request, [&](FactsSoFar& span) {
    if (fact.kind == Fact::Kind::kFailure) {
      span.failure = fact.stack != StackId{} ? std::optional(fact) : std::nullopt;
    } else if (hasRoom() && fact.kind == Fact::Kind::kHeapSize) {
      if (span.sizes.size() == kMaxHeapSizes) {
        thinOut(span.sizes);
      }
      // The size at the memory limit can come before those of notes that were still unread.
      span.sizes.insert(std::ranges::upper_bound(span.sizes, fact.time, {}, &Fact::time), fact);
    } else if (hasRoom() && span.others.size() < kMaxOthers) {
      span.others.push_back(fact);
    }
  });
}

void SpanFacts::finish(std::uint64_t request, std::int64_t memoryGrowth, Request& ended,
                       Interner& names) {
  const auto span = take(request);
  std::vector<Step> steps;
  // What a killed request has thrown before is not why it died. But PHP ends a process at once if
  // it is far past its memory limit.
  if (ended.ending == Outcome::kKilled) {
    if (std::ranges::count(span.others, Fact::Kind::kDenied, &Fact::kind) > 0) {
      ended.ending = Outcome::kOutOfMemory;
    }
  } else if (span.failure && ended.failed()) {
    steps.push_back(stepOf(*span.failure, names));
  }
  if (memoryGrowth != 0) {
    steps.push_back(stepOf(growthAt(ended.start + ended.wall, memoryGrowth), names));
  }
  ended.steps.insert(ended.steps.begin(), steps.begin(), steps.end());
  for (const auto* facts : {&span.sizes, &span.others}) {
    for (const Fact& fact : *facts) {
      ended.steps.push_back(stepOf(fact, names));
    }
  }
}

void SpanFacts::rewrite(Importer& importer) {
  forEach([&](FactsSoFar& span) {
    if (span.failure) {
      span.failure->stack = importer(span.failure->stack);
    }
    for (auto* facts : {&span.sizes, &span.others}) {
      for (Fact& fact : *facts) {
        fact.stack = importer(fact.stack);
      }
    }
  });
}

}  // namespace hotframe
