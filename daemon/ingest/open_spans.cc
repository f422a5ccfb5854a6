#include "daemon/ingest/open_spans.h"

namespace hotframe {

OpenSpans::~OpenSpans() {
  for (const auto& [request, span] : spans_) {
    user_.waitingSamples -= span.waiting.size();
  }
}

OpenSpans::Span* OpenSpans::find(std::uint64_t request, SentContext last, Time now) {
  if (spans_.size() == kMaxSpans && !spans_.contains(request)) {
    return nullptr;
  }
  Span& span = spans_.try_emplace(request, Span{.firstSeen = now}).first->second;
  span.lastSeen = now;
  span.last = last;
  // A name that the program chose is not waited on.
  if (last.source == route::Source::kProgram) {
    storeWaiting(span);
  }
  return &span;
}

Duration OpenSpans::timeOf(const Taken& taken) const {
  const auto& context = segment_.interner().dictionary().contexts[taken.sample.context];
  return context.measure.isTime() ? taken.sample.weight.time() : Duration{};
}

void OpenSpans::add(std::uint64_t request, Taken taken, Time now) {
  const SentContext sent{taken.sample.context, taken.source};
  Span* span = find(request, sent, now);
  if (span == nullptr || sent.source == route::Source::kProgram ||
      now - span->firstSeen >= kLongestWait || user_.waitingSamples >= User::kMaxWaitingSamples ||
      timeOf(taken) > Duration::max() - weight_) {
    store(std::move(taken), sent);
    return;
  }
  span->waiting.push_back(std::move(taken));
  ++user_.waitingSamples;
  weight_ += timeOf(span->waiting.back());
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

void OpenSpans::noteRunning(std::uint64_t request, Request running, route::Source source,
                            Time now) {
  if (Span* span = find(request, {running.context, source}, now)) {
    span->running = std::move(running);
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
    // Its end was lost, its service is paused, or the clock was set.
    const bool silent = std::chrono::abs(now - span.lastSeen) > kLongestSilence;
    if (silent || now - span.firstSeen >= kLongestWait) {
      storeWaiting(span);
    }
    entry = silent ? spans_.erase(entry) : std::next(entry);
  }
}

std::map<std::uint64_t, Request> OpenSpans::finishAll(Time now) {
  storeOverdue(now);
  std::map<std::uint64_t, Request> running;
  for (auto& [request, span] : spans_) {
    storeWaiting(span);
    if (span.running) {
      Context context = segment_.interner().dictionary().contexts[span.last.id];
      context.measure = {};
      span.running->context = segment_.interner().intern(context);
      segment_.contexts().setSource(span.running->context, span.last.source);
      running.emplace(request, *std::move(span.running));
    }
  }
  spans_.clear();
  return running;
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
