// Names the built-in functions and the places that calls and errors come from, on the thread that
// is running them, and while it is sampled.
#pragma once

#include <initializer_list>

#include "agent/core/calls/call_names.h"
#include "agent/php/calls/loop_finder.h"

namespace hotframe::php {

inline std::uint64_t digestOfWords(std::initializer_list<std::uint64_t> words) {
  std::uint64_t digest = 0;
  for (const std::uint64_t word : words) {
    digest = (digest ^ word) * std::uint64_t{0x9e3779b97f4a7c15};
    digest ^= digest >> 29;
  }
  return digest;
}

agent::FunctionId nameOfBuiltIn(agent::CallNames& names, const zend_function& function);
agent::Frame nameOfPlace(agent::CallNames& names, CodePlace place);
// Without remembering it.
agent::Frame nameAfresh(agent::FunctionSink& sink, CodePlace place);

}  // namespace hotframe::php
