#include "agent/core/delivery/batch_encoder.h"

#include <protozero/pbf_builder.hpp>

#include "agent/core/delivery/messages.h"
#include "agent/core/delivery/wire_fields.h"

namespace hotframe::agent {
namespace {

using protozero::pbf_builder;
using BatchBuilder = pbf_builder<field::Batch>;

// Far enough below the protocol's limit that one more entry of any kind still fits.
constexpr std::size_t kBatchBytes = std::size_t{64} * 1024;
// These two bound the agent's memory more tightly than the protocol does.
constexpr std::size_t kMaxFunctions = wire::kMaxFunctions / 2;
constexpr std::size_t kMaxContextBytes = std::size_t{256} * 1024;

// The entry's number, and whether it is new.
template <typename Dictionary, typename Key>
std::pair<std::uint32_t, bool> intern(Dictionary& dictionary, const Key& key) {
  const auto [entry, added] =
      dictionary.try_emplace(key, static_cast<std::uint32_t>(dictionary.size() + 1));
  return {entry->second, added};
}

}  // namespace

void BatchEncoder::startConnection() {
  batch_.clear();
  newNodes_.clear();
  batchTime_ = {};
  clearDictionaries();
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
  pbf_builder<field::Sample> sample(batch, field::Batch::kSamples);
  sample.add_sint64(kOffset, offsetOf(ticks.first));
  sample.add_uint64(kWeight, ticks.weight.count());
  sample.add_uint32(kTicks, ticks.count);
  sample.add_enum(kState, static_cast<int>(ticks.state));
  sample.add_uint32(kStack, stack);
  sample.add_uint32(kOpcode, opcodeEntry);
  sample.add_uint32(kContext, context);
  sample.add_uint64(kRequest, ticks.request);
  sample.add_uint32(kThread, source.thread);
  if (ticks.address != 0) {
    sample.add_uint64(kAddress, ticks.address);
    announce_(ticks.address);
  }
}

void BatchEncoder::addRequest(const std::string& context, const RequestOutcome& request,
                              std::string_view method, std::string_view id, bool ended) {
  makeRoom(0);
  const std::uint32_t contextEntry = contextNumber(context);

  using enum field::Request;
  BatchBuilder batch(batch_);
  pbf_builder<field::Request> message(
      batch, ended ? field::Batch::kRequests : field::Batch::kRunningRequests);
  message.add_uint64(kNumber, request.number);
  message.add_uint32(kContext, contextEntry);
  message.add_sint64(kStartOffset, offsetOf(request.start));
  message.add_uint64(kWall, request.wall.count());
  message.add_uint64(kCpu, request.cpu.count());
  message.add_uint64(kPeakMemory, request.peakMemory);
  message.add_bytes(kMethod, method.data(), method.size());
  message.add_uint32(kStatus, request.status);
  message.add_bytes(kId, id.data(), id.size());
}

void BatchEncoder::addLoss(const std::string& context, LossCause cause, Nanos weight,
                           std::uint64_t requests) {
  totalWeight_ += weight;
  makeRoom(0);
  const std::uint32_t contextEntry = contextNumber(context);

  using enum field::Loss;
  BatchBuilder batch(batch_);
  pbf_builder<field::Loss> loss(batch, field::Batch::kLosses);
  loss.add_enum(kCause, static_cast<int>(cause));
  loss.add_uint64(kWeight, weight.count());
  loss.add_uint64(kRequests, requests);
  loss.add_uint32(kContext, contextEntry);
}

void BatchEncoder::finishBatch() {
  if (batch_.empty() && newNodes_.empty()) {
    return;
  }
  // Only the base is a time of day, so setting the clock cannot bend a batch.
  const Nanos age{batchTime_ == Instant{} ? Nanos{} : Clock::now() - batchTime_};
  BatchBuilder batch(batch_);
  batch.add_packed_uint32(field::Batch::kNodes, newNodes_.begin(), newNodes_.end());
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
  if (functions_.size() + frames > kMaxFunctions || opcodes_.size() == wire::kMaxOpcodes ||
      contexts_.size() == wire::kMaxContexts || contextBytes_ > kMaxContextBytes) {
    finishBatch();
    clearDictionaries();
    BatchBuilder(batch_).add_bool(field::Batch::kResetDictionaries, true);
  } else if (nodes_.size() + frames > wire::kMaxNodes) {
    finishBatch();
    nodes_.clear();
    BatchBuilder(batch_).add_bool(field::Batch::kResetNodes, true);
  } else if (batch_.size() > kBatchBytes) {
    finishBatch();
  }
}

void BatchEncoder::clearDictionaries() {
  ++epoch_;
  functions_.clear();
  opcodes_.clear();
  contexts_.clear();
  contextBytes_ = 0;
  nodes_.clear();
}

std::uint32_t BatchEncoder::functionNumber(const Source& source, FunctionId id) {
  FunctionCatalog::WireNumber& known = source.functions.wireNumber(id);
  if (known.epoch != epoch_) {
    const std::string encoded = encodeFunction(source.functions.text(id), source.root);
    const auto [number, added] = intern(functions_, FunctionDigest::of({.name = encoded}));
    if (added) {
      // One stack of long names can be more than a message holds.
      if (batch_.size() > 2 * kBatchBytes) {
        finishBatch();
      }
      BatchBuilder(batch_).add_message(field::Batch::kFunctions, encoded);
    }
    known = {epoch_, number};
  }
  return known.number;
}

std::uint32_t BatchEncoder::stackNumber(const Source& source, std::span<const Frame> frames) {
  std::uint16_t node = 0;
  for (std::size_t depth = frames.size(); depth-- > 0;) {
    const Frame& frame = frames[depth];
    const auto function = static_cast<std::uint16_t>(functionNumber(source, frame.function));
    const auto [number, added] = nodes_.intern({node, function, frame.line});
    if (added) {
      newNodes_.insert(newNodes_.end(), {node, function, frame.line});
    }
    node = number;
  }
  return node;
}

std::uint32_t BatchEncoder::opcodeNumber(std::string_view opcode) {
  if (opcode.empty()) {
    return 0;
  }
  const auto [number, added] = intern(opcodes_, opcode.data());
  if (added) {
    BatchBuilder(batch_).add_bytes(field::Batch::kOpcodes, opcode.data(), opcode.size());
  }
  return number;
}

std::uint32_t BatchEncoder::contextNumber(const std::string& context) {
  const auto [number, added] = intern(contexts_, context);
  if (added) {
    contextBytes_ += context.size();
    BatchBuilder(batch_).add_message(field::Batch::kContexts, context);
  }
  return number;
}

}  // namespace hotframe::agent
