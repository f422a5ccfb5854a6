#include "agent/php/memory/memory_limit.h"

#include <dlfcn.h>

#include <atomic>
#include <charconv>
#include <utility>

#include "agent/php/request_life.h"

// After PHP's own headers.
#include <zend_observer.h>

namespace hotframe::php {
namespace {

using ExitHook = void (*)();
// Looked up, since the agent may run in another patch release than it was built for.
ExitHook* hardExitHook = nullptr;
ExitHook earlierExitHook = nullptr;
std::atomic<bool> hardExitIsWatched;
bool errorComesLate = false;

void onLimitError(int type, zend_string* /*file*/, std::uint32_t /*line*/, zend_string* message) {
  constexpr std::string_view kBeforeBytes = "(tried to allocate ";
  std::string_view text = view(message);
  if ((type & E_ALL) != E_ERROR ||
      !(text.starts_with("Allowed memory size of ") || text.starts_with("Out of memory"))) {
    return;
  }
  std::size_t bytes = 0;
  if (const std::size_t at = text.find(kBeforeBytes); at != text.npos) {
    text.remove_prefix(at + kBeforeBytes.size());
    std::from_chars(text.data(), text.data() + text.size(), bytes);
  }
  currentThread().memory().onLimit(bytes);
}

void onHardExit() {
  // The other cause is the hard time limit, and then this is a signal handler.
  if (!isRaised(EG(timed_out))) {
    currentThread().memory().onLimit(0);
  }
  if (earlierExitHook != nullptr) {
    earlierExitHook();
  }
}

}  // namespace

void watchMemoryLimit() noexcept {
  zend_observer_error_register(onLimitError);
  errorComesLate = dlsym(RTLD_DEFAULT, "zend_handle_delayed_oom") != nullptr;
  hardExitHook = static_cast<ExitHook*>(dlsym(RTLD_DEFAULT, "zend_on_hard_exit"));
  hardExitIsWatched = hardExitHook == nullptr || *hardExitHook == onHardExit;
}

void watchHardLimit() noexcept {
  if (!hardExitIsWatched.load(std::memory_order_relaxed) && !hardExitIsWatched.exchange(true)) {
    installHook(*hardExitHook, onHardExit, earlierExitHook);
  }
}

// The raised flag guards against a limit that PHP has failed to lower.
bool passesLimit(std::size_t bytes) noexcept {
  return errorComesLate && isRaised(EG(vm_interrupt)) && PG(memory_limit) > 0 &&
         zend_memory_usage(true) + bytes > static_cast<std::size_t>(PG(memory_limit));
}

}  // namespace hotframe::php
