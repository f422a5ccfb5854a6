// Made-up samples with the shape of MediaWiki's, where 9,692 samples at 10 ms held 2,509 functions
// and 4,116 different stacks, 22 frames deep on average and 70% of them seen once. New stacks keep
// appearing, as the number of samples to the power 0.7: a Pitman-Yor process does exactly that.
#pragma once

#include <map>
#include <random>

#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"

namespace hotframe {

class WikiLoad {
 public:
  static constexpr std::chrono::milliseconds kInterval{10};

  struct Span {
    std::string host = "web1";
    Second start;
    int seconds = 4;
    int workers = 64;
    // Draws only one sample in so many, and gives it as many ticks.
    int thinning = 1;
    // Whether it has allocations, retained memory, errors and statements beside the time.
    bool measures = false;
  };

  explicit WikiLoad(std::uint64_t seed = 1);

  // What a daemon would seal: samples, request totals and kept requests.
  Profile segment(const Span& span);

  // One sample's stack, opcode and state, in `dictionary`.
  Sample draw();
  const Dictionary& dictionary() const { return names_.dictionary(); }

 private:
  struct Line {
    std::vector<FunctionId> callees;
    std::array<OpcodeId, 2> opcodes{};
  };

  bool chance(double share) { return uniform() < share; }
  double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  std::size_t below(std::size_t limit) { return random_() % limit; }
  // Low numbers are likelier, as 1 / (n + 1).
  std::size_t skewed(std::size_t limit);

  std::string word();
  FunctionId newFunction();
  FunctionId anyCallee();
  Line& lineOf(const Frame& frame);
  StackId enter(StackId caller, FunctionId function);
  StackId newStack();
  StackId callOf(std::size_t number, std::uint32_t repeats);
  void addMeasures(Second time, const Span& span, const std::vector<ContextId>& contexts,
                   Tally& tally);
  void addRequest(Second end, const std::vector<ContextId>& contexts, const Span& span,
                  Records& records, RequestTotal& total);

  std::mt19937_64 random_;
  Interner names_;
  std::vector<std::vector<Line>> lines_{1};  // by function
  std::vector<FunctionId> internals_;
  std::vector<FunctionId> called_;
  std::vector<std::string> classes_;
  std::vector<StackId> stacks_;
  std::vector<bool> sampled_;  // by stack
  std::vector<StackId> repeats_;
  std::map<std::pair<std::size_t, std::uint32_t>, StackId> calls_;
  double samples_ = 0;
  // The window that each context was last in, and its requests there.
  std::map<ContextId, std::pair<Second, int>> requests_;
};

}  // namespace hotframe
