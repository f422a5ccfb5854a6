#pragma once

#include <stdexcept>

namespace hotframe {

// Some of what was being read has been dropped meanwhile. A new query will read coarser data.
struct OutdatedError : std::runtime_error {
  OutdatedError() : runtime_error("retention keeps dropping what the query reads: ask again") {}
};

// `mayRepeat` is asked after each try that was outdated.
auto untilUpToDate(const auto& ask, const auto& mayRepeat) {
  constexpr int kMaxTries = 3;
  for (int tries = 1;; ++tries) {
    try {
      return ask();
    } catch (const OutdatedError&) {
      if (tries == kMaxTries || !mayRepeat()) {
        throw;
      }
    }
  }
}

}  // namespace hotframe
