// The layout of a stack block, which its writer and its reader share. Each column is compressed
// with a code of its own, so numbers that are spread differently go into different columns.
#pragma once

#include <bit>

#include "daemon/store/codec/columns.h"

namespace hotframe {

// Sites are told apart by how many others they call: none, one, two, up to four, eight, or more.
inline constexpr std::size_t kFanOuts = 6;
inline std::size_t fanOutOf(std::uint32_t calls) {
  return calls == 0 ? 0 : std::min<std::size_t>(1 + std::bit_width(calls - 1), kFanOuts - 1);
}

// The numbers are stored. A "step" is the difference from the entry before.
enum StackColumn : std::size_t {
  kStackHead,     // the tick, and how many contexts, sites, frames and samples there are
  kContextStep,   // the contexts that are used, in order
  kSiteFunction,  // steps. The sites are in order, and count from 1; site 0 calls the roots.
  kSiteLine,      // steps within a function
  kSiteTier,
  kCallCount,     // for each site, how many it calls
  kFirstCall,     // the first of those as a signed step from the first of the site before, over 128
  kFirstCallLow,  // and the remainder
  kNextCall,      // the others, as steps

  // For each frame, by its site's fan-out: kShapeBase * its callees + its samples, each of them at
  // most kShapeBase - 1.
  kShape,
  kShapeRest = kShape + kFanOuts,  // where one is that much, how much more
  // For each frame, by its caller's fan-out: its place among the caller's calls, as a step from its
  // sibling's. Nothing if there is only one call.
  kCallee,

  // For a frame's first sample, and in the next column for its others: 3 * the opcode's place in
  // the site's Habit + the step to the state from that of the site's last sample, modulo 3.
  kActivity = kCallee + kFanOuts,
  kNewOpcode = kActivity + 2,  // where the habit does not have it
  kFirstContext,  // 0 if as in the sample before, or else 1 + its place among the contexts
  kNextContext,   // instead, a step, if the sample before has the same frame, opcode and state
  kSampleSecond,
  kSampleTicks,  // for a frame's only sample, and in the next column for one of several
  // A tick may be split between two states. So the weights are summed within a frame, and these say
  // by how many whole ticks the sum grew, less the sample's ticks, and what is left over.
  kSampleWhole = kSampleTicks + 2,
  kSampleRest,
  kStackColumns
};

inline constexpr std::uint32_t kShapeBase = 11;

// The opcodes that were last seen at a site, the latest first, and its last state.
struct Habit {
  static constexpr std::size_t kOpcodes = 3;

  std::array<OpcodeId, kOpcodes> opcodes{};
  ThreadState state{};

  // `place` is the opcode's, or kOpcodes if it is new.
  void note(std::size_t place, OpcodeId opcode, ThreadState now) {
    for (auto i = std::min(place, kOpcodes - 1); i > 0; --i) {
      opcodes[i] = opcodes[i - 1];
    }
    opcodes[0] = opcode;
    state = now;
  }
};

}  // namespace hotframe
