// Writes batches for one connection at a time, and keeps that connection's dictionaries.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/core/delivery/node_table.h"
#include "agent/core/delivery/request_marks.h"
#include "agent/core/sampling/function_catalog.h"

namespace hotframe::agent {

class BatchEncoder {
 public:
  // Where the encoder remembers the numbers that a catalog's functions have on the connection.
  // They are void once the catalog has been cleared or the root has changed.
  class FunctionNumbers {
   public:
    void forget() noexcept { epoch_ = 0; }

   private:
    friend BatchEncoder;
    std::uint32_t epoch_ = 0;
    std::vector<std::uint16_t> byId_;
  };

  // Whose samples these are, and how their frames are to be read.
  struct Source {
    std::uint32_t thread;
    const std::string& context;  // encoded
    std::string_view root;
    const FunctionList& functions;
    FunctionNumbers& numbers;
    bool mayBeRenamed = false;
  };

  using Announce = std::function<void(std::uintptr_t address)>;

  // Whole frames are appended to `out`, and so may be those of `announce`, which hears of each
  // native address before the batch that has it.
  explicit BatchEncoder(std::string& out, Announce announce = {})
      : out_(out), announce_(std::move(announce)) {}

  // Drops the open batch and the dictionaries, and goes back to version 1 of the protocol.
  void startConnection();
  // The one that the daemon has agreed to.
  void setVersion(std::uint32_t version);
  bool hasVersion2() const { return version_ >= 2; }
  // What the following batches report about the agent itself.
  void setAgentFacts(Nanos interval, Nanos agentCpu);

  void addSample(const Source& source, const Ticks& ticks, std::span<const Frame> frames,
                 std::string_view opcode);
  void addRequest(const std::string& context, const ring::RequestOutcome& request,
                  std::string_view method, const RequestMarks& marks);
  // A daemon of version 1 skips these three.
  void addReading(const Source& source, std::uint64_t request, const ring::ReadingHead& reading,
                  std::span<const Frame> frames);
  void addLoss(ring::Reading what, LossCause cause, std::uint64_t amount);
  void addCalls(const Source& source, std::uint64_t request,
                std::span<const ring::CallEntry> entries);
  void addLoss(const std::string& context, LossCause cause, Nanos weight, std::uint64_t requests);
  void finishBatch();
  // So much is waiting in `out` that the rest of a backlog should stay where it is.
  bool isCongested() const { return out_.size() > std::size_t{128} << 10; }

  // Of all samples, requests and losses so far, on all connections.
  Nanos totalWeight() const { return totalWeight_; }
  std::uint64_t totalRequests() const { return totalRequests_; }

 private:
  void writeBatch();
  void resetNodes();
  void makeRoom(std::size_t frames);
  void clearDictionaries();
  std::int64_t offsetOf(Instant time);
  std::uint16_t functionNumber(const Source& source, FunctionId id);
  std::uint16_t addFunction(const Source& source, FunctionId id);
  std::uint32_t stackNumber(const Source& source, std::span<const Frame> frames);
  std::uint32_t opcodeNumber(std::string_view opcode);
  std::uint32_t contextNumber(const std::string& context);

  std::string& out_;
  Announce announce_;
  std::uint32_t version_ = 1;
  std::string batch_;
  std::vector<std::uint32_t> newNodes_;                   // as the version has them
  std::array<std::vector<std::uint64_t>, 3> callFields_;  // by ring::CallRole
  Instant batchTime_{};
  Nanos interval_{};
  Nanos agentCpu_{};
  Nanos totalWeight_{};
  std::uint64_t totalRequests_ = 0;

  std::uint32_t epoch_ = 1;
  DigestIndex<wire::kMaxFunctions> functions_;
  std::size_t functionBytes_ = 0;
  ring::Function lastHome_;
  std::uint16_t lastHomeNumber_ = 0;
  NodeTable nodes_;
  std::size_t framesSinceReset_ = 0;
  std::size_t framesWithoutReuse_ = 0;  // to come
  std::map<std::string, std::uint32_t, std::less<>> opcodes_;
  std::unordered_map<std::string, std::uint32_t> contexts_;
  std::size_t contextBytes_ = 0;
};

}  // namespace hotframe::agent
