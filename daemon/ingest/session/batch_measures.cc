// The part of BatchReader that reads other measures than time, and the facts of requests.
#include "daemon/ingest/session/batch_reader.h"
#include "daemon/ingest/session/wire_checks.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

bool areFacts(const wire::Measured& measured) { return measured.fact() != wire::FACT_NONE; }

}  // namespace

void BatchReader::checkMeasured(const wire::Measured& measured) {
  for (const auto& sample : measured.samples()) {
    checkSample(sample, !areFacts(measured));
  }
  if (areFacts(measured)) {
    return;
  }
  if (const auto measure = toMeasure(measured); !user_.measures.contains(measure)) {
    requireAtMost(user_.measures.size() + 1, wire::kMaxMeasures, "measures");
    user_.measures.insert(measure);
  }
}

void BatchReader::loseMeasured(const wire::Batch& batch, const Loss& whole) {
  std::map<Measure, Amount> lost;
  for (const auto& measured : batch.measured()) {
    if (!areFacts(measured)) {
      Amount& sum = lost[toMeasure(measured)];
      addTo(sum, saturated(measured.lost()));
      for (const auto& sample : measured.samples()) {
        addTo(sum, weightOf(measured, sample));
      }
    }
  }
  for (const auto& [measure, weight] : lost) {
    intake_.segment.add(Loss{whole.time, contextOf(0, measure).id, whole.cause, weight});
  }
}

void BatchReader::addMeasured(const wire::Batch& batch, const Ended& ended, Time base, Time now) {
  std::map<Measure, std::map<std::uint32_t, SentContext>> known;
  // A level is spread over the seconds for which it held, so that any range has its part.
  constexpr std::int64_t kMostPieces = 60;
  std::int64_t piecesLeft = 1 << 16;
  for (const auto& measured : batch.measured()) {
    if (areFacts(measured)) {
      addFacts(measured, base, now);
      continue;
    }
    const Measure measure = toMeasure(measured);
    auto& contexts = known[measure];
    for (const auto& in : measured.samples()) {
      const auto [at, isNew] = contexts.try_emplace(in.context());
      const SentContext sent = at->second = isNew ? contextOf(in.context(), measure) : at->second;
      const Second start = secondOf(timeAt(base, in.offset_us(), now));
      const std::int64_t seconds = std::max(measured.level_seconds(), 1U);
      const std::int64_t pieces =
          std::max<std::int64_t>(std::min({seconds, kMostPieces, piecesLeft}), 1);
      const std::int64_t level = weightOf(measured, in).count() / seconds;
      piecesLeft -= pieces - 1;
      for (std::int64_t piece = 0; piece < pieces; ++piece) {
        const std::int64_t from = seconds * piece / pieces;
        const std::int64_t until = seconds * (piece + 1) / pieces;
        OpenSpans::Taken taken{
            {std::min(start + std::chrono::seconds(from), secondOf(now)), sent.id,
             stacks_.stacks()[in.stack()], opcodes_[in.opcode()], ThreadState::kCpu,
             Amount(Int128{level} * (until - from)), in.ticks()},
            sent.source};
        addToSpan(std::move(taken), in.request(), in.may_be_renamed(), ended, now);
      }
    }
    if (measured.lost() > 0) {
      const auto cause = wire::LossCause_IsValid(measured.lost_cause()) ? measured.lost_cause()
                                                                        : wire::LOSS_CAUSE_UNKNOWN;
      intake_.segment.add(Loss{secondOf(timeAt(base, 0, now)), contextOf(0, measure).id,
                               static_cast<LossCause>(cause), saturated(measured.lost())});
    }
  }
}

void BatchReader::addFacts(const wire::Measured& facts, Time base, Time now) {
  Interner& names = intake_.segment.interner();
  for (const auto& in : facts.samples()) {
    if (!wire::Fact_IsValid(facts.fact()) || in.request() == 0) {
      continue;
    }
    Fact fact{static_cast<Fact::Kind>(facts.fact()), timeAt(base, in.offset_us(), now),
              stacks_.stacks()[in.stack()], in.weight_ns()};
    if (fact.kind == Fact::Kind::kObjects && fact.stack != StackId{}) {
      const auto type = names.dictionary().stacks[fact.stack].function;
      chargeStacks([&] { fact.stack = names.intern(Frame{{}, type, in.ticks()}); });
    }
    facts_.add(in.request(), fact);
  }
}

void BatchReader::finishFacts(const wire::Request& in, Request& request) {
  Interner& names = intake_.segment.interner();
  const std::int64_t growth = in.memory_growth_bytes();
  chargeStacks([&] { facts_.finish(in.number(), growth, request, names); });
  if (request.method.empty() && growth != 0) {
    const Fact fact = growthAt(request.start, growth);
    const SentContext sent = contextOf(in.context(), growth > 0 ? grownMeasure() : shrunkMeasure());
    const Sample sample{
        request.end(),         sent.id, stepOf({fact.kind}, names).stack, {}, ThreadState::kCpu,
        saturated(fact.bytes), 1};
    spans_.store({sample, sent.source}, sent);
  }
}

}  // namespace hotframe
