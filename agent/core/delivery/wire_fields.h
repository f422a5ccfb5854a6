// The field numbers of agent.proto. A round trip through the generated classes tests them.
#pragma once

#include <cstdint>

namespace hotframe::agent::field {

// clang-format off
enum class AgentMessage : std::uint32_t {
  kHello = 1, kBatch, kInspection, kGoodbye, kJitCode, kJitFile, kMapping, kRing
};
enum class DaemonMessage : std::uint32_t { kWelcome = 1, kPause, kInspect, kJitReceipt, kWatch };
enum class Hello : std::uint32_t {
  kProtocolVersion = 1, kAgentVersion, kAgentId, kPid, kRuntime, kRuntimeVersion, kServerApi,
  kInterval, kHistory, kRefusal, kSymbolsOnly
};
enum class History : std::uint32_t { kStoreId = 1, kSent, kLastSentAt, kSentRequests };
enum class Welcome : std::uint32_t { kProtocolVersion = 1, kStoreId };
enum class Batch : std::uint32_t {
  kResetDictionaries = 1, kResetNodes, kFunctions, kNodes, kOpcodes, kContexts, kSamples, kRequests,
  kLosses, kTime, kInterval, kAgentCpu, kBranches, kMeasured, kCalls
};
enum class Function : std::uint32_t {
  kName = 1, kFile, kFirstLine, kKind, kClassName, kModel, kSharedName, kSharedFile, kSharedClass
};
enum class Label : std::uint32_t { kKey = 1, kValue };
enum class Context : std::uint32_t { kService = 1, kRoute, kLabels, kRouteSource, kMethod };
enum class Sample : std::uint32_t {
  kOffset = 1, kWeight, kTicks, kState, kStack, kOpcode, kContext, kRequest, kThread, kAddress,
  kMayBeRenamed
};
enum class Measured : std::uint32_t {
  kName = 1, kUnit, kLevelSeconds, kSamples, kLost, kFact, kLostCause
};
enum class Calls : std::uint32_t {
  kRequest = 1, kContext, kMayBeRenamed, kOffset, kRuns, kSums, kLoops
};
enum class Request : std::uint32_t {
  kNumber = 1, kContext, kStartOffset, kWall, kCpu, kPeakMemory, kMethod, kStatus, kId, kOutcome,
  kMemoryGrowth, kTraceId, kSpanId, kKeep, kWatched
};
enum class Loss : std::uint32_t { kCause = 1, kWeight, kRequests, kContext };
enum class Pause : std::uint32_t { kAll = 1, kServices };
enum class Watch : std::uint32_t { kFor = 1, kService, kRoute, kPath, kId };
enum class Inspect : std::uint32_t { kToken = 1, kObjects };
enum class Inspection : std::uint32_t { kToken = 1, kThreads };
enum class ThreadReport : std::uint32_t {
  kThread = 1, kIdle, kState, kContext, kRequest, kRequestId, kMethod, kAge, kFrames, kMemory,
  kObjects
};
enum class ObjectCensus : std::uint32_t { kClasses = 1, kIsEstimate };
enum class ClassCount : std::uint32_t { kName = 1, kCount, kBytes };
enum class ReportedFrame : std::uint32_t { kFunction = 1, kLine };
enum class Mapping : std::uint32_t { kStart = 1, kEnd, kFileOffset, kPath, kHasFile };
enum class Ring : std::uint32_t { kThread = 1, kLayout, kConnection };
enum class JitCode : std::uint32_t { kEvents = 1 };
enum class JitEvent : std::uint32_t {
  kKind = 1, kTime, kAddress, kSize, kName, kLines, kNewAddress
};
enum class JitLine : std::uint32_t { kOffset = 1, kLine, kFile };
// clang-format on

}  // namespace hotframe::agent::field
