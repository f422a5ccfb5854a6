// A fuzz target: a parser, what the product does with its result, and inputs to start from.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hotframe::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Returns whether the parser took the input. Any exception that gets out is a finding.
  bool (*run)(std::string_view input);
  // The parser takes all of them.
  Seeds (*seeds)();
  // Whether inputs are protobuf messages, and so are best changed a field at a time.
  bool hasFields;
};

std::span<const Target> targets();

Target agentTarget();
Target batchTarget();
Target blocksTarget();
Target namesTarget();
Target callTarget();
Target foldedTarget();
Target jitdumpTarget();
Target perfEventTarget();
Target perfMapTarget();
Target otlpTarget();
Target pprofTarget();
Target recordingTarget();
Target storeTarget();
Target timeTarget();

// Throws std::logic_error, which no target catches.
void insist(bool condition, const char* promise);

}  // namespace hotframe::fuzz
