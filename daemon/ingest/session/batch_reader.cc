#include "daemon/ingest/session/batch_reader.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "daemon/ingest/session/sent_route.h"
#include "daemon/ingest/session/wire_checks.h"
#include "daemon/profile/method.h"
#include "proto/framing.h"
#include "proto/route_shape.h"
#include "proto/trace_id.h"

namespace hotframe {
namespace {

constexpr const char* kUnknownService = "[unknown]";

// A process may run under a false clock, and data dated by that would never be found or never
// expire.
std::optional<Time> plausibleTime(std::uint64_t ns, Time now) {
  const Time time(saturated(ns));
  return time > now - Ledger::kExpiry && time < now + std::chrono::minutes(1) ? std::optional(time)
                                                                              : std::nullopt;
}

std::uint32_t statusOf(const wire::Request& request) {
  return std::min(request.status(), Request::kHighestStatus);
}

Loss wholeOf(const wire::Batch& batch) {
  Loss all{.requests = static_cast<std::uint64_t>(batch.requests_size())};
  for (const auto& sample : batch.samples()) {
    addTo(all.weight, Duration(sample.weight_ns()));
  }
  for (const auto& loss : batch.losses()) {
    addTo(all.weight, Duration(loss.weight_ns()));
    addTo(all.requests, loss.requests());
  }
  return all;
}

// An agent merges the ticks of a wait, for seconds on end. This takes off those that fell before
// the sample's last second, so that each second gets its own.
std::vector<Sample> earlierSeconds(Sample& sample, Time start, Time now) {
  constexpr std::size_t kMostParts = 8;
  std::vector<Sample> parts;
  const Duration interval =
      sample.weight.time() / std::max(static_cast<std::int64_t>(sample.ticks), std::int64_t{1});
  while (interval > Duration{} && parts.size() < kMostParts) {
    const Time end = sample.time + std::chrono::seconds(1);
    const auto ticks = static_cast<std::uint64_t>((end - start - Duration(1)) / interval + 1);
    const Duration weight = interval * static_cast<std::int64_t>(ticks);
    if (ticks >= sample.ticks || start + weight > now) {
      break;
    }
    Sample& part = parts.emplace_back(sample);
    part.ticks = ticks;
    part.weight = weight;
    start += weight;
    sample.time = secondOf(start);
    sample.ticks -= ticks;
    sample.weight = sample.weight.time() - weight;
  }
  return parts;
}

}  // namespace

template <typename Add>
Duration BatchReader::charged(const Add& add) {
  const std::size_t recordsBefore = intake_.segment.size();
  const Duration waitingBefore = spans_.weight();
  add();
  const std::size_t records = std::max(intake_.segment.size(), recordsBefore) - recordsBefore;
  user_.openRecords += records;
  user_.allowance.spend(records * Allowance::kRecordCost);
  return waitingBefore - spans_.weight();
}

Duration BatchReader::read(const wire::Batch& batch, Time now) {
  const Interner& interner = intake_.segment.interner();
  if (user_.dictionaryBytes > User::kMaxDictionaryBytes || interner.bytes() > kMaxSharedBytes) {
    throw ProtocolError("names and stacks take too much memory", &Counters::overLimit);
  }
  const bool hasAllowance = intake_.hasAllowance(sender_.key.uid);
  const std::size_t framesBefore = interner.dictionary().stacks.size();
  {
    // Also if the batch turns out to be bad. Names are paid for even over the quota, since later
    // batches can use them.
    const absl::Cleanup charge = [&, before = interner.bytes(),
                                  stacksBefore = interner.stackBytes()] {
      user_.dictionaryBytes += interner.bytes() - before;
      user_.stackBytes += interner.stackBytes() - stacksBefore;
    };
    addNames(batch);
    stacks_.addNodes(batch, intake_.segment.interner());
  }
  checkRecords(batch);
  ++intake_.counters.batches;

  Loss whole = wholeOf(batch);
  whole.time = secondOf(now);
  if (!hasAllowance || user_.openRecords > 2 * OpenSegment::kFullRecords) {
    whole.cause = hasAllowance ? LossCause::kOverloaded : LossCause::kOverQuota;
    intake_.counters.overQuota += hasAllowance ? 0 : 1;
    // Its other labels could make losses as various as the samples that they stand for.
    whole.context = contextOf(0);
    intake_.segment.add(whole);
    loseMeasured(batch, whole);
    loseCalls(batch, whole);
    return whole.weight.time();
  }

  if (!intake_.watch || !intake_.watch->isTaking()) {
    watched_.reset();
  } else if (watched_) {
    watched_->dropAbandoned();
  } else {
    watched_.emplace(user_.timelineSteps);
  }
  const auto base = plausibleTime(batch.time(), now);
  intake_.counters.wrongClock += base ? 0 : 1;
  const Duration freed = charged([&] {
    const Ended ended = countRequests(batch);
    addSamples(batch, ended, base.value_or(now), now);
    addMeasured(batch, ended, base.value_or(now), now);
    addCalls(batch, ended, base.value_or(now), now);
    addRequestsAndLosses(batch, ended, base.value_or(now), now);
  });
  user_.allowance.spend((interner.dictionary().stacks.size() - framesBefore) *
                        Allowance::kFrameCost);
  // What waits is not credited yet, so an agent that outlives the daemon reports it as lost.
  Duration stored = whole.weight.time() + std::min(freed, Duration{});
  addTo(stored, std::max(freed, Duration{}));
  return stored;
}

Duration BatchReader::tick(Time now) {
  return charged([&] { spans_.storeOverdue(now); });
}

Duration BatchReader::end() {
  return charged([&] {
    spans_.finishAll();
    scripts_.finish();
  });
}

void BatchReader::lose(Loss loss) {
  const auto first = contextOf(knowsContext() ? 1 : 0);
  auto context = intake_.segment.interner().dictionary().contexts[first];
  context.route.clear();
  setMethod(context, {});
  loss.context = stamp(std::move(context));
  intake_.segment.add(loss);
}

ContextId BatchReader::stamp(Context context) {
  context.setLabel(kUidLabel, std::to_string(sender_.key.uid));
  return intake_.stamp(std::move(context));
}

ContextId BatchReader::contextOf(std::uint32_t number) {
  const std::string& service = sender_.agent.service;
  if (number == 0) {
    return stamp({service.empty() ? kUnknownService : service});
  }
  intake_.segment.contexts().setSource(contexts_[number], routeSources_[number]);
  return contexts_[number];
}

std::string BatchReader::shownRoute(const wire::Context& in) {
  auto [name, source] = routeOf(in);
  return intake_.segment.contexts().folded(
      {in.service(), std::move(name), {{kUidLabel, std::to_string(sender_.key.uid)}}}, source);
}

BatchReader::Ended BatchReader::countRequests(const wire::Batch& batch) {
  Ended ended(batch.requests_size());
  for (const auto& in : batch.requests()) {
    SentContext last{contextOf(in.context()), routeSources_[in.context()]};
    // Early agents leave this to the daemon.
    if (in.status() == route::kNotFoundStatus && last.source == route::Source::kPath) {
      Context context = intake_.segment.interner().dictionary().contexts[last.id];
      context.route = route::kNotFound;
      last = {intake_.segment.interner().intern(context)};
    }
    intake_.segment.contexts().countRequest(last.id, statusOf(in), Duration(in.wall_ns()));
    spans_.finish(in.number(), last);
    ended.emplace(in.number(), last);
  }
  return ended;
}

void BatchReader::addNames(const wire::Batch& batch) {
  if (batch.reset_dictionaries()) {
    opcodes_.resize(1);
    contexts_.resize(1);
    routeSources_.resize(1);
  }
  requireAtMost(opcodes_.size() - 1 + batch.opcodes_size(), wire::kMaxOpcodes, "opcodes");
  requireAtMost(contexts_.size() - 1 + batch.contexts_size(), wire::kMaxContexts, "contexts");

  Interner& interner = intake_.segment.interner();
  const absl::Cleanup charge = [&, before = interner.bytes()] {
    user_.allowance.spend(interner.bytes() - before);
  };
  stacks_.addFunctions(batch, interner);
  for (const auto& opcode : batch.opcodes()) {
    opcodes_.push_back(interner.intern(checkedValue(opcode)));
  }
  for (const auto& context : batch.contexts()) {
    stacks_.countText(context.ByteSizeLong());
    Context sent = toContext(context);
    auto [name, source] = routeOf(context);
    sent.route = std::move(name);
    contexts_.push_back(stamp(std::move(sent)));
    routeSources_.push_back(source);
    sender_.agent.service = context.service();
  }
}

void BatchReader::checkSample(const wire::Sample& sample, bool needsStack) const {
  checkOffset(sample.offset_us());
  checkedState(sample.state());
  checkEntry(sample.stack(), stacks_.stacks(), "stack node", needsStack ? 1 : 0);
  checkEntry(sample.opcode(), opcodes_, "opcode", 0);
  checkEntry(sample.context(), contexts_, "context", 0);
}

void BatchReader::checkRecords(const wire::Batch& batch) {
  for (const auto& sample : batch.samples()) {
    checkedDuration(sample.weight_ns());
    checkSample(sample);
  }
  for (const auto& measured : batch.measured()) {
    checkMeasured(measured);
  }
  for (const auto& calls : batch.calls()) {
    checkCalls(calls);
  }
  for (const auto& request : batch.requests()) {
    checkOffset(request.start_offset_us());
    checkedDuration(request.wall_ns());
    checkedDuration(request.cpu_ns());
    checkedValue(request.method());
    checkedValue(request.id());
    require(areTracingIds(request.trace_id(), request.span_id()), "a trace's id is malformed");
    checkEntry(request.context(), contexts_, "context", 0);
  }
  for (const auto& loss : batch.losses()) {
    checkedDuration(loss.weight_ns());
    requireAtMost(loss.requests(), kMaxLostRequests, "lost requests");
    checkEntry(loss.context(), contexts_, "context", 0);
  }
}

void BatchReader::addToSpan(OpenSpans::Taken taken, std::uint64_t request, bool mayBeRenamed,
                            const Ended& ended, Time now) {
  if (watched_ && request != 0) {
    watched_->add(request, taken.sample);
  }
  if (request == 0) {
    const SentContext sent{taken.sample.context, taken.source};
    spans_.store(std::move(taken), sent);
  } else if (const auto last = ended.find(request); last != ended.end()) {
    spans_.store(std::move(taken), last->second);
  } else {
    spans_.add(request, std::move(taken), mayBeRenamed, now);
  }
}

void BatchReader::addSamples(const wire::Batch& batch, const Ended& ended, Time base, Time now) {
  const CodeTime codeNow = CodeTime::clock::now();
  for (const auto& in : batch.samples()) {
    const Step step{timeAt(base, in.offset_us(), now), Duration(in.weight_ns()),
                    stacks_.stacks()[in.stack()], static_cast<ThreadState>(in.state())};
    const SentContext sent{contextOf(in.context()), routeSources_[in.context()]};
    OpenSpans::Taken taken{{secondOf(step.start), sent.id, step.stack, opcodes_[in.opcode()],
                            step.state, step.weight, in.ticks()},
                           sent.source};
    if (in.native_address() != 0) {
      // The address is that of the sample's last tick.
      const Time seen = step.start + step.weight - step.weight / std::max(in.ticks(), 1U);
      const CodeTime time = codeNow - std::max(now - seen, Duration{});
      taken.place = sender_.code.place(in.native_address(), time, sender_.jit.sources());
    }
    for (const auto& part : earlierSeconds(taken.sample, step.start, now)) {
      addToSpan({part, taken.source, taken.place}, in.request(), in.may_be_renamed(), ended, now);
    }
    addToSpan(std::move(taken), in.request(), in.may_be_renamed(), ended, now);
    if (in.request() != 0) {
      timelines_.add(in.request(), step);
    }
    const auto& contexts = intake_.segment.interner().dictionary().contexts;
    if (in.request() == 0 || (in.may_be_renamed() && contexts[sent.id].route.empty())) {
      scripts_.add({sender_.agent.pid, in.thread(), in.request()}, sent.id, step);
    }
    intake_.counters.samples += in.ticks();
  }
}

SentContext BatchReader::contextOf(std::uint32_t number, const Measure& measure) {
  Interner& interner = intake_.segment.interner();
  const ContextId ofTime = contextOf(number);
  Context context = interner.dictionary().contexts[ofTime];
  context.measure = measure;
  const std::size_t before = interner.bytes();
  const SentContext sent{interner.intern(context), routeSources_[number]};
  user_.dictionaryBytes += interner.bytes() - before;
  return sent;
}

Request BatchReader::toRequest(const wire::Request& in, ContextId context, Time base,
                               Time now) const {
  const Duration wall(in.wall_ns());
  return {.id = requestId(sender_.key, in.number(), in.id()),
          .context = context,
          .method = in.method(),
          .status = statusOf(in),
          .pid = sender_.agent.pid,
          .start = std::min(timeAt(base, in.start_offset_us(), now), now - wall),
          .wall = wall,
          .cpu = Duration(in.cpu_ns()),
          .peakMemoryBytes = in.peak_memory_bytes(),
          .draw = static_cast<std::uint32_t>(fingerprint(sender_.key, in.number())),
          .ending = outcomeNumbered(in.outcome()),
          .traceId = in.trace_id(),
          .spanId = in.span_id()};
}

Keeping BatchReader::keepingOf(const wire::Request& in, const Request& request, Time now) {
  OpenSegment& segment = intake_.segment;
  if (watched_ && intake_.watch &&
      intake_.watch->take(request, segment.contexts().storedFor(request.context), in.watched(),
                          watched_->take(in.number()), segment.interner().dictionary())) {
    return Keeping::kAlways;
  }
  if (in.keep() && user_.mayKeep(now)) {
    return Keeping::kAlways;
  }
  intake_.counters.keepsOverLimit += in.keep() ? 1 : 0;
  return Keeping::kUntilDisplaced;
}

void BatchReader::addRequestsAndLosses(const wire::Batch& batch, const Ended& ended, Time base,
                                       Time now) {
  for (const auto& in : batch.requests()) {
    const bool notFound = in.status() == route::kNotFoundStatus;
    const ContextId context = notFound ? ended.at(in.number()).id : contextOf(in.context());
    Request request = toRequest(in, context, base, now);
    timelines_.finish(in.number(), request);
    scripts_.forget(in.number());
    if (request.ending == Outcome::kKilled) {
      // Its clock died with it.
      for (const Step& step : request.steps) {
        addTo(request.cpu, step.state == ThreadState::kCpu ? step.weight : Duration{});
      }
      request.cpu = std::min(request.cpu, request.wall);
    }
    finishCalls(in, ended.at(in.number()), request);
    finishFacts(in, request);
    request.keeping = keepingOf(in, request, now);
    intake_.segment.add(std::move(request));
    ++intake_.counters.requests;
  }
  for (const auto& in : batch.losses()) {
    const auto cause = wire::LossCause_IsValid(in.cause()) ? in.cause() : wire::LOSS_CAUSE_UNKNOWN;
    intake_.segment.add(Loss{secondOf(timeAt(base, 0, now)), contextOf(in.context()),
                             static_cast<LossCause>(cause), Duration(in.weight_ns()),
                             in.requests()});
  }
  timelines_.dropAbandoned();
  calls_.dropAbandoned();
  facts_.dropAbandoned();
}

void BatchReader::rewrite(Importer& importer) {
  const auto rewriteAll = [&](auto& ids) {
    for (auto& id : ids) {
      id = importer(id);
    }
  };
  stacks_.rewrite(importer);
  rewriteAll(opcodes_);
  rewriteAll(contexts_);
  timelines_.rewrite(importer);
  calls_.rewrite(importer);
  facts_.rewrite(importer);
  spans_.rewrite(importer);
  scripts_.rewrite(importer);
  if (watched_) {
    watched_->rewrite(importer);
  }
}

void BatchReader::restamp(const std::vector<Label>& earlier) {
  for (std::size_t i = 1; i < contexts_.size(); ++i) {
    Context context = intake_.segment.interner().dictionary().contexts[contexts_[i]];
    std::erase_if(context.labels,
                  [&](const Label& label) { return std::ranges::count(earlier, label) > 0; });
    contexts_[i] = stamp(std::move(context));
  }
}

}  // namespace hotframe
