// Writes batches for one connection at a time, and keeps that connection's dictionaries.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/core/context/app_root.h"
#include "agent/core/delivery/function_catalog.h"
#include "agent/core/delivery/node_table.h"
#include "agent/core/sampling/function_table.h"

namespace hotframe::agent {

class BatchEncoder {
 public:
  // Whose samples these are, and how their frames are to be read.
  struct Source {
    std::uint32_t thread;
    const std::string& context;  // encoded
    const AppRoot& root;
    FunctionCatalog& functions;
  };

  using Announce = std::function<void(std::uintptr_t address)>;

  // Whole frames are appended to `out`, and so may be those of `announce`, which hears of each
  // native address before the batch that has it.
  explicit BatchEncoder(std::string& out, Announce announce = {})
      : out_(out), announce_(std::move(announce)) {}

  // Drops the open batch and the dictionaries.
  void startConnection();
  // What the following batches report about the agent itself.
  void setAgentFacts(Nanos interval, Nanos agentCpu);

  void addSample(const Source& source, const Ticks& ticks, std::span<const Frame> frames,
                 std::string_view opcode);
  void addRequest(const std::string& context, const RequestOutcome& request,
                  std::string_view method, std::string_view id, bool ended = true);
  void addLoss(const std::string& context, LossCause cause, Nanos weight, std::uint64_t requests);
  void finishBatch();

  // The weight of all samples and losses so far, on all connections.
  Nanos totalWeight() const { return totalWeight_; }

 private:
  struct DigestHash {
    std::size_t operator()(const FunctionDigest& digest) const noexcept { return digest.low; }
  };

  void makeRoom(std::size_t frames);
  void clearDictionaries();
  std::int64_t offsetOf(Instant time);
  std::uint32_t functionNumber(const Source& source, FunctionId id);
  std::uint32_t stackNumber(const Source& source, std::span<const Frame> frames);
  std::uint32_t opcodeNumber(std::string_view opcode);
  std::uint32_t contextNumber(const std::string& context);

  std::string& out_;
  Announce announce_;
  std::string batch_;
  std::vector<std::uint32_t> newNodes_;
  Instant batchTime_{};
  Nanos interval_{};
  Nanos agentCpu_{};
  Nanos totalWeight_{};

  std::uint32_t epoch_ = 1;
  std::unordered_map<FunctionDigest, std::uint32_t, DigestHash> functions_;
  NodeTable nodes_;
  std::unordered_map<const char*, std::uint32_t> opcodes_;
  std::unordered_map<std::string, std::uint32_t> contexts_;
  std::size_t contextBytes_ = 0;
};

}  // namespace hotframe::agent
