#include "agent/core/delivery/batch_encoder.h"

#include "agent/core/delivery/messages.h"
#include "agent/core/delivery/protobuf.h"
#include "agent/core/delivery/wire_fields.h"

namespace hotframe::agent {
namespace {

using protobuf::Writer;
using BatchWriter = Writer<field::Batch>;

// Far enough below the protocol's limit that one more entry of any kind still fits.
constexpr std::size_t kBatchBytes = std::size_t{64} * 1024;
// This bounds the agent's memory more tightly than the protocol does.
constexpr std::size_t kMaxContextBytes = std::size_t{256} * 1024;
// The daemon counts a function's tags and numbers as well.
constexpr std::size_t kBytesBesideTexts = 32;
constexpr std::size_t kLongestFunction = 3 * wire::kMaxNameBytes + kBytesBesideTexts;

void describe(ring::Reading what, std::uint64_t levelSeconds, Writer<field::Measured>& measured) {
  using enum field::Measured;
  const ring::ReadingRow& row = ring::kReadings[static_cast<std::size_t>(what)];
  measured.add(kName, row.measure);
  measured.add(kUnit, row.unit);
  measured.add(kLevelSeconds, levelSeconds);
  measured.add(kFact, row.fact);
}

}  // namespace

void BatchEncoder::startConnection() {
  batch_.clear();
  newNodes_.clear();
  batchTime_ = {};
  version_ = 1;
  clearDictionaries();
}

void BatchEncoder::setVersion(std::uint32_t version) {
  finishBatch();
  version_ = version;
}

void BatchEncoder::setAgentFacts(Nanos interval, Nanos agentCpu) {
  interval_ = interval;
  agentCpu_ = agentCpu;
}

void BatchEncoder::addSample(const Source& source, const Ticks& ticks,
                             std::span<const Frame> frames, std::string_view opcode) {
  totalWeight_ += ticks.weight;
  makeRoom(frames.size());
  const std::uint32_t stack = stackNumber(source, frames);
  const std::uint32_t opcodeEntry = opcodeNumber(opcode);
  const std::uint32_t context = contextNumber(source.context);

  using enum field::Sample;
  BatchWriter batch(batch_);
  auto sample = batch.open<field::Sample>(field::Batch::kSamples);
  sample.addSigned(kOffset, offsetOf(ticks.first));
  sample.add(kWeight, ticks.weight.count());
  sample.add(kTicks, ticks.count);
  sample.add(kState, ticks.state);
  sample.add(kStack, stack);
  sample.add(kOpcode, opcodeEntry);
  sample.add(kContext, context);
  sample.add(kRequest, ticks.request);
  sample.add(kThread, source.thread);
  if (source.mayBeRenamed) {
    sample.add(kMayBeRenamed, true);
  }
  if (ticks.address != 0) {
    sample.add(kAddress, ticks.address);
    announce_(ticks.address);
  }
}

void BatchEncoder::addRequest(const std::string& context, const ring::RequestOutcome& request,
                              std::string_view method, const RequestMarks& marks) {
  ++totalRequests_;
  makeRoom(0);
  const std::uint32_t contextEntry = contextNumber(context);

  using enum field::Request;
  BatchWriter batch(batch_);
  auto message = batch.open<field::Request>(field::Batch::kRequests);
  message.add(kNumber, request.number);
  message.add(kContext, contextEntry);
  message.addSigned(kStartOffset, offsetOf(request.start));
  message.add(kWall, request.wall.count());
  message.add(kCpu, request.cpu.count());
  message.add(kPeakMemory, request.peakMemory);
  message.add(kMethod, method);
  message.add(kStatus, request.status);
  message.add(kId, marks.id);
  message.add(kOutcome, request.outcome);
  message.addSigned(kMemoryGrowth, request.memoryGrowth);
  if (!marks.traceId.empty()) {
    message.add(kTraceId, marks.traceId);
    message.add(kSpanId, marks.spanId);
  }
  if (marks.flags.keep != 0) {
    message.add(kKeep, true);
  }
  if (marks.flags.watchInterval != Nanos{}) {
    message.add(kWatched, true);
  }
}

void BatchEncoder::addReading(const Source& source, std::uint64_t request,
                              const ring::ReadingHead& reading, std::span<const Frame> frames) {
  makeRoom(frames.size());
  const std::uint32_t stack = stackNumber(source, frames);
  const std::uint32_t context = contextNumber(source.context);

  using enum field::Sample;
  BatchWriter batch(batch_);
  auto measured = batch.open<field::Measured>(field::Batch::kMeasured);
  describe(reading.what, reading.levelSeconds, measured);
  auto sample = measured.open<field::Sample>(field::Measured::kSamples);
  sample.addSigned(kOffset, offsetOf(reading.time));
  sample.add(kWeight, reading.amount);
  sample.add(kTicks, reading.count);
  sample.add(kStack, stack);
  sample.add(kContext, context);
  sample.add(kRequest, request);
  sample.add(kMayBeRenamed, source.mayBeRenamed);
}

void BatchEncoder::addLoss(ring::Reading what, LossCause cause, std::uint64_t amount) {
  makeRoom(0);
  BatchWriter batch(batch_);
  auto measured = batch.open<field::Measured>(field::Batch::kMeasured);
  describe(what, ring::kReadings[static_cast<std::size_t>(what)].isLevel ? 1 : 0, measured);
  measured.add(field::Measured::kLost, amount);
  measured.add(field::Measured::kLostCause, cause);
}

void BatchEncoder::addCalls(const Source& source, std::uint64_t request,
                            std::span<const ring::CallEntry> entries) {
  using std::chrono::microseconds;
  // Room is made for all the frames of a message at once.
  constexpr std::size_t kEntriesInAMessage = 64;
  while (!entries.empty()) {
    const auto part = entries.first(std::min(entries.size(), kEntriesInAMessage));
    entries = entries.subspan(part.size());
    makeRoom(3 * part.size());
    const Instant base = std::ranges::min(part, {}, &ring::CallEntry::first).first;
    std::ranges::for_each(callFields_, [](auto& numbers) { numbers.clear(); });
    for (const ring::CallEntry& entry : part) {
      std::array<Frame, 3> frames;
      const std::size_t depth =
          ring::forEachFrame(entry.stack, [&](auto index, auto id, auto line) {
            frames[index] = {FunctionId{id}, line};
          });
      std::vector<std::uint64_t>& numbers = callFields_[static_cast<std::size_t>(entry.role)];
      numbers.push_back(stackNumber(source, std::span(frames).first(depth)));
      if (entry.role != ring::CallRole::kLoop) {
        const auto offset = std::chrono::floor<microseconds>(entry.first - base);
        numbers.insert(numbers.end(),
                       {entry.calls, entry.failed, static_cast<std::uint64_t>(offset.count()),
                        static_cast<std::uint64_t>(entry.time.count())});
      }
    }
    const std::uint32_t context = contextNumber(source.context);

    using enum field::Calls;
    BatchWriter batch(batch_);
    auto calls = batch.open<field::Calls>(field::Batch::kCalls);
    calls.add(kRequest, request);
    calls.add(kContext, context);
    calls.add(kMayBeRenamed, source.mayBeRenamed);
    calls.addSigned(kOffset, offsetOf(base));
    for (std::size_t role = 0; const field::Calls name : {kRuns, kSums, kLoops}) {
      const std::vector<std::uint64_t>& numbers = callFields_[role++];
      calls.addPacked(name, numbers);
    }
  }
}

void BatchEncoder::addLoss(const std::string& context, LossCause cause, Nanos weight,
                           std::uint64_t requests) {
  totalWeight_ += weight;
  totalRequests_ += requests;
  makeRoom(0);
  const std::uint32_t contextEntry = contextNumber(context);

  using enum field::Loss;
  BatchWriter batch(batch_);
  auto loss = batch.open<field::Loss>(field::Batch::kLosses);
  loss.add(kCause, cause);
  loss.add(kWeight, weight.count());
  loss.add(kRequests, requests);
  loss.add(kContext, contextEntry);
}

void BatchEncoder::finishBatch() {
  writeBatch();
  if (framesWithoutReuse_ > 0 && nodes_.size() > 0) {
    framesWithoutReuse_ -= std::min(framesWithoutReuse_, nodes_.size());
    resetNodes();
    writeBatch();
  }
}

void BatchEncoder::resetNodes() {
  nodes_.clear();
  framesSinceReset_ = 0;
  BatchWriter(batch_).add(field::Batch::kResetNodes, true);
}

void BatchEncoder::writeBatch() {
  if (batch_.empty() && newNodes_.empty()) {
    return;
  }
  // Only the base is a time of day, so setting the clock cannot bend a batch.
  const Nanos age{batchTime_ == Instant{} ? Nanos{} : Clock::now() - batchTime_};
  BatchWriter batch(batch_);
  batch.addPacked(hasVersion2() ? field::Batch::kBranches : field::Batch::kNodes, newNodes_);
  batch.add(field::Batch::kTime, (readClock(CLOCK_REALTIME) - age).count());
  batch.add(field::Batch::kInterval, interval_.count());
  batch.add(field::Batch::kAgentCpu, agentCpu_.count());
  appendBatch(batch_, out_);
  batch_.clear();
  newNodes_.clear();
  batchTime_ = {};
}

std::int64_t BatchEncoder::offsetOf(Instant time) {
  if (batchTime_ == Instant{}) {
    batchTime_ = Clock::now();
  }
  return std::chrono::floor<std::chrono::microseconds>(time - batchTime_).count();
}

void BatchEncoder::makeRoom(std::size_t frames) {
  // A function can bring its home along.
  const std::size_t functions = 2 * frames;
  if (functions_.size() + functions >
          (hasVersion2() ? wire::kMaxFunctions : wire::kMaxFunctionsOfVersion1) ||
      functionBytes_ + functions * kLongestFunction + 2 * kMaxContextBytes >
          wire::kMaxDictionaryBytes ||
      opcodes_.size() == wire::kMaxOpcodes || contexts_.size() == wire::kMaxContexts ||
      contextBytes_ > kMaxContextBytes) {
    finishBatch();
    clearDictionaries();
    BatchWriter(batch_).add(field::Batch::kResetDictionaries, true);
  } else if (nodes_.size() + frames > wire::kMaxNodes) {
    // Where stacks hardly ever come twice, nodes only take the daemon's memory. Then they last for
    // one batch, until it is time to try again.
    constexpr std::size_t kFramesUntilRetry = 64 * wire::kMaxNodes;
    if (4 * nodes_.size() > 3 * framesSinceReset_) {
      framesWithoutReuse_ = kFramesUntilRetry;
    }
    writeBatch();
    resetNodes();
  } else if (batch_.size() + newNodes_.size() > kBatchBytes) {
    finishBatch();
  }
}

void BatchEncoder::clearDictionaries() {
  ++epoch_;
  functions_.clear();
  functionBytes_ = 0;
  lastHome_ = {};
  lastHomeNumber_ = 0;
  opcodes_.clear();
  contexts_.clear();
  contextBytes_ = 0;
  nodes_.clear();
  framesSinceReset_ = 0;
}

inline std::uint16_t BatchEncoder::functionNumber(const Source& source, FunctionId id) {
  std::vector<std::uint16_t>& numbers = source.numbers.byId_;
  const auto index = static_cast<std::size_t>(id);
  if (index >= numbers.size()) {
    numbers.resize(std::bit_ceil(index + 1));
  }
  if (numbers[index] == 0) {
    numbers[index] = addFunction(source, id);
  }
  return numbers[index];
}

// Another thread or another release may have sent the same function.
std::uint16_t BatchEncoder::addFunction(const Source& source, FunctionId id) {
  const FunctionId home = source.functions.homeOf(id);
  const std::uint16_t homeNumber = hasVersion2() && home != id ? functionNumber(source, home) : 0;
  ring::Function function = source.functions.read(id, source.root);
  const std::uint64_t digest = digestOf({static_cast<FunctionKind>(function.kind), function.name,
                                         function.className, function.file, function.firstLine});
  if (const std::uint16_t known = functions_.find(digest); known != 0) {
    return known;
  }
  // One stack of long names can be more than a message holds.
  if (batch_.size() > 2 * kBatchBytes) {
    writeBatch();
  }
  BatchWriter(batch_).add(
      field::Batch::kFunctions,
      homeNumber != 0
          ? encodeFunction(function, source.functions.read(home, source.root), homeNumber)
          : encodeFunction(function, lastHome_, lastHomeNumber_));
  functionBytes_ +=
      function.name.size() + function.className.size() + function.file.size() + kBytesBesideTexts;
  const std::uint16_t number = functions_.add(digest);
  if (hasVersion2() && homeNumber == 0) {
    lastHome_ = std::move(function);
    lastHomeNumber_ = number;
  }
  return number;
}

std::uint32_t BatchEncoder::stackNumber(const Source& source, std::span<const Frame> frames) {
  if (std::exchange(source.numbers.epoch_, epoch_) != epoch_) {
    std::ranges::fill(source.numbers.byId_, 0);
  }
  // These come first, since they can end the batch, and a branch must be whole in one.
  std::array<std::uint16_t, wire::kMaxStackDepth> functions;
  for (std::size_t depth = frames.size(); depth-- > 0;) {
    functions[depth] = functionNumber(source, frames[depth].function);
  }
  framesSinceReset_ += frames.size();
  std::uint16_t node = 0;
  bool branched = false;
  for (std::size_t depth = frames.size(); depth-- > 0;) {
    const auto [number, added] = nodes_.intern({node, functions[depth], frames[depth].line});
    if (added) {
      if (!hasVersion2()) {
        newNodes_.push_back(node);
      } else if (!std::exchange(branched, true)) {
        // What stands on a new node is new too.
        newNodes_.insert(newNodes_.end(), {node, static_cast<std::uint32_t>(depth + 1)});
      }
      newNodes_.push_back(functions[depth]);
      newNodes_.push_back(frames[depth].line);
    }
    node = number;
  }
  return node;
}

std::uint32_t BatchEncoder::opcodeNumber(std::string_view opcode) {
  if (opcode.empty()) {
    return 0;
  }
  auto entry = opcodes_.find(opcode);
  if (entry == opcodes_.end()) {
    entry = opcodes_.emplace(opcode, opcodes_.size() + 1).first;
    BatchWriter(batch_).add(field::Batch::kOpcodes, opcode);
  }
  return entry->second;
}

std::uint32_t BatchEncoder::contextNumber(const std::string& context) {
  const auto [entry, added] = contexts_.try_emplace(context, contexts_.size() + 1);
  if (added) {
    contextBytes_ += context.size();
    BatchWriter(batch_).add(field::Batch::kContexts, context);
  }
  return entry->second;
}

}  // namespace hotframe::agent
