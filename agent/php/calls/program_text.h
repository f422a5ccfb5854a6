// Gives a vocabulary what the program's source and its configuration spell out. No value that a
// request has brought or that the program has computed is among it.
#pragma once

#include <span>
#include <vector>

#include "agent/core/calls/vocabulary.h"
#include "agent/php/engine.h"

namespace hotframe::php {

// What is outside the functions and classes of the files that a request has run, such as an array
// of settings. PHP keeps no list of it.
class LoadedScripts {
 public:
  void add(const zend_op_array& script, std::uint32_t request, agent::Vocabulary& vocabulary);
  // Forgets those of an earlier request unread.
  [[gnu::noinline]] void teach(std::uint32_t request, agent::Vocabulary& vocabulary);

 private:
  [[gnu::noinline]] static void readNow(const zend_op_array& script, std::uint32_t request,
                                        agent::Vocabulary& vocabulary);

  // Unread, in opcache's memory. Telling the files that only declare a class would miss the caches.
  std::vector<std::span<const zval>> literals_;
  std::vector<std::span<zend_op_array*>> closures_;
  std::uint32_t request_ = 0;
};

void readProgramText(agent::Vocabulary::Source source, agent::Vocabulary& vocabulary);

// The request is about to run it.
void scriptLoaded(const zend_op_array& script) noexcept;

}  // namespace hotframe::php
