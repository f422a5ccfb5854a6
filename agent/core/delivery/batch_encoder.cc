#include "agent/core/delivery/batch_encoder.h"

#include <protozero/pbf_builder.hpp>

#include "agent/core/delivery/messages.h"
#include "agent/core/delivery/submessage.h"
#include "agent/core/delivery/wire_fields.h"

namespace hotframe::agent {
namespace {

using protozero::pbf_builder;
using BatchBuilder = pbf_builder<field::Batch>;

// Far enough below the protocol's limit that one more entry of any kind still fits.
constexpr std::size_t kBatchBytes = std::size_t{64} * 1024;
// This bounds the agent's memory more tightly than the protocol does.
constexpr std::size_t kMaxContextBytes = std::size_t{256} * 1024;
// The daemon counts a function's tags and numbers as well.
constexpr std::size_t kBytesBesideTexts = 32;
constexpr std::size_t kLongestFunction = 3 * wire::kMaxNameBytes + kBytesBesideTexts;

void describe(ring::Reading what, std::uint64_t levelSeconds,
              pbf_builder<field::Measured>& measured) {
  using enum field::Measured;
  const ring::ReadingRow& row = ring::kReadings[static_cast<std::size_t>(what)];
  measured.add_bytes(kName, row.measure.data(), row.measure.size());
  measured.add_uint32(kUnit, row.unit);
  measured.add_uint64(kLevelSeconds, levelSeconds);
  measured.add_uint32(kFact, row.fact);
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
  BatchBuilder batch(batch_);
  auto sample = submessage<field::Sample>(batch, field::Batch::kSamples);
  sample.add_sint64(kOffset, offsetOf(ticks.first));
  sample.add_uint64(kWeight, ticks.weight.count());
  sample.add_uint32(kTicks, ticks.count);
  sample.add_enum(kState, static_cast<int>(ticks.state));
  sample.add_uint32(kStack, stack);
  sample.add_uint32(kOpcode, opcodeEntry);
  sample.add_uint32(kContext, context);
  sample.add_uint64(kRequest, ticks.request);
  sample.add_uint32(kThread, source.thread);
  if (source.mayBeRenamed) {
    sample.add_bool(kMayBeRenamed, true);
  }
  if (ticks.address != 0) {
    sample.add_uint64(kAddress, ticks.address);
    announce_(ticks.address);
  }
}

void BatchEncoder::addRequest(const std::string& context, const ring::RequestOutcome& request,
                              std::string_view method, std::string_view id) {
  ++totalRequests_;
  makeRoom(0);
  const std::uint32_t contextEntry = contextNumber(context);

  using enum field::Request;
  BatchBuilder batch(batch_);
  auto message = submessage<field::Request>(batch, field::Batch::kRequests);
  message.add_uint64(kNumber, request.number);
  message.add_uint32(kContext, contextEntry);
  message.add_sint64(kStartOffset, offsetOf(request.start));
  message.add_uint64(kWall, request.wall.count());
  message.add_uint64(kCpu, request.cpu.count());
  message.add_uint64(kPeakMemory, request.peakMemory);
  message.add_bytes(kMethod, method.data(), method.size());
  message.add_uint64(kStatus, request.status);
  message.add_bytes(kId, id.data(), id.size());
  message.add_uint32(kOutcome, static_cast<std::uint32_t>(request.outcome));
  message.add_sint64(kMemoryGrowth, request.memoryGrowth);
}

void BatchEncoder::addReading(const Source& source, std::uint64_t request,
                              const ring::ReadingHead& reading, std::span<const Frame> frames) {
  makeRoom(frames.size());
  const std::uint32_t stack = stackNumber(source, frames);
  const std::uint32_t context = contextNumber(source.context);

  using enum field::Sample;
  BatchBuilder batch(batch_);
  auto measured = submessage<field::Measured>(batch, field::Batch::kMeasured);
  describe(reading.what, reading.levelSeconds, measured);
  auto sample = submessage<field::Sample>(measured, field::Measured::kSamples);
  sample.add_sint64(kOffset, offsetOf(reading.time));
  sample.add_uint64(kWeight, reading.amount);
  sample.add_uint32(kTicks, reading.count);
  sample.add_uint32(kStack, stack);
  sample.add_uint32(kContext, context);
  sample.add_uint64(kRequest, request);
  sample.add_bool(kMayBeRenamed, source.mayBeRenamed);
}

void BatchEncoder::addLoss(ring::Reading what, LossCause cause, std::uint64_t amount) {
  makeRoom(0);
  BatchBuilder batch(batch_);
  auto measured = submessage<field::Measured>(batch, field::Batch::kMeasured);
  describe(what, ring::kReadings[static_cast<std::size_t>(what)].isLevel ? 1 : 0, measured);
  measured.add_uint64(field::Measured::kLost, amount);
  measured.add_enum(field::Measured::kLostCause, static_cast<int>(cause));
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
    BatchBuilder batch(batch_);
    auto calls = submessage<field::Calls>(batch, field::Batch::kCalls);
    calls.add_uint64(kRequest, request);
    calls.add_uint32(kContext, context);
    calls.add_bool(kMayBeRenamed, source.mayBeRenamed);
    calls.add_sint64(kOffset, offsetOf(base));
    for (std::size_t role = 0; const field::Calls name : {kRuns, kSums, kLoops}) {
      const std::vector<std::uint64_t>& numbers = callFields_[role++];
      calls.add_packed_uint64(name, numbers.begin(), numbers.end());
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
  BatchBuilder batch(batch_);
  auto loss = submessage<field::Loss>(batch, field::Batch::kLosses);
  loss.add_enum(kCause, static_cast<int>(cause));
  loss.add_uint64(kWeight, weight.count());
  loss.add_uint64(kRequests, requests);
  loss.add_uint32(kContext, contextEntry);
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
  BatchBuilder(batch_).add_bool(field::Batch::kResetNodes, true);
}

void BatchEncoder::writeBatch() {
  if (batch_.empty() && newNodes_.empty()) {
    return;
  }
  // Only the base is a time of day, so setting the clock cannot bend a batch.
  const Nanos age{batchTime_ == Instant{} ? Nanos{} : Clock::now() - batchTime_};
  BatchBuilder batch(batch_);
  batch.add_packed_uint32(hasVersion2() ? field::Batch::kBranches : field::Batch::kNodes,
                          newNodes_.begin(), newNodes_.end());
  batch.add_uint64(field::Batch::kTime, (readClock(CLOCK_REALTIME) - age).count());
  batch.add_uint64(field::Batch::kInterval, interval_.count());
  batch.add_uint64(field::Batch::kAgentCpu, agentCpu_.count());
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
    BatchBuilder(batch_).add_bool(field::Batch::kResetDictionaries, true);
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
  BatchBuilder(batch_).add_message(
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
    BatchBuilder(batch_).add_bytes(field::Batch::kOpcodes, opcode.data(), opcode.size());
  }
  return entry->second;
}

std::uint32_t BatchEncoder::contextNumber(const std::string& context) {
  const auto [entry, added] = contexts_.try_emplace(context, contexts_.size() + 1);
  if (added) {
    contextBytes_ += context.size();
    BatchBuilder(batch_).add_message(field::Batch::kContexts, context);
  }
  return entry->second;
}

}  // namespace hotframe::agent
