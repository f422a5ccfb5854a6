#include "daemon/ingest/spans/open_spans.h"

namespace hotframe {

OpenSpans::~OpenSpans() {
  for (const auto& [request, span] : spans_) {
    user_.waitingSamples -= span.waiting.size();
  }
}

Duration OpenSpans::timeOf(const Taken& taken) const {
  const auto& context = segment_.interner().dictionary().contexts[taken.sample.context];
  return context.measure.isTime() ? taken.sample.weight.time() : Duration{};
}

void OpenSpans::add(std::uint64_t request, Taken taken, bool mayBeRenamed, Time now) {
  const SentContext sent{taken.sample.context, taken.source};
  const bool isFinal = sent.source == route::Source::kProgram && !mayBeRenamed;
  if (isFinal || (spans_.size() == kMaxSpans && !spans_.contains(request))) {
    finish(request, sent);
    store(std::move(taken), sent);
    return;
  }
  Span& span = spans_.try_emplace(request, Span{.firstSeen = now}).first->second;
  span.lastSeen = now;
  span.last = sent;
  if (now - span.firstSeen >= kLongestWait || user_.waitingSamples >= User::kMaxWaitingSamples ||
      timeOf(taken) > Duration::max() - weight_) {
    store(std::move(taken), sent);
    return;
  }
  span.waiting.push_back(std::move(taken));
  ++user_.waitingSamples;
  weight_ += timeOf(span.waiting.back());
}

void OpenSpans::store(Taken taken, SentContext last) {
  Interner& interner = segment_.interner();
  const auto& contexts = interner.dictionary().contexts;
  Sample& sample = taken.sample;
  if (sample.context != last.id && contexts[sample.context].route != contexts[last.id].route &&
      user_.dictionaryBytes <= User::kMaxDictionaryBytes) {
    const std::size_t before = interner.bytes();
    sample.context = interner.intern(contexts[sample.context].withRoute(contexts[last.id].route));
    taken.source = last.source;
    user_.dictionaryBytes += interner.bytes() - before;
  }
  segment_.contexts().setSource(sample.context, taken.source);
  if (taken.place) {
    segment_.add(sample, *std::move(taken.place));
  } else {
    segment_.add(sample);
  }
}

void OpenSpans::storeWaiting(Span& span) {
  user_.waitingSamples -= span.waiting.size();
  for (Taken& taken : std::exchange(span.waiting, {})) {
    weight_ -= timeOf(taken);
    store(std::move(taken), span.last);
  }
}

void OpenSpans::finish(std::uint64_t request, SentContext last) {
  if (const auto found = spans_.find(request); found != spans_.end()) {
    found->second.last = last;
    storeWaiting(found->second);
    spans_.erase(found);
  }
}

void OpenSpans::storeOverdue(Time now) {
  for (auto entry = spans_.begin(); entry != spans_.end();) {
    Span& span = entry->second;
    // The clock may also have been set.
    const bool silent = std::chrono::abs(now - span.lastSeen) > kLongestSilence;
    if (silent || now - span.firstSeen >= kLongestWait) {
      storeWaiting(span);
    }
    entry = silent ? spans_.erase(entry) : std::next(entry);
  }
}

void OpenSpans::finishAll() {
  for (auto& [request, span] : spans_) {
    storeWaiting(span);
  }
  spans_.clear();
}

void OpenSpans::rewrite(Importer& importer) {
  for (auto& [request, span] : spans_) {
    span.last.id = importer(span.last.id);
    for (Taken& taken : span.waiting) {
      Sample& sample = taken.sample;
      sample.context = importer(sample.context);
      sample.stack = importer(sample.stack);
      sample.opcode = importer(sample.opcode);
    }
  }
}

}  // namespace hotframe
