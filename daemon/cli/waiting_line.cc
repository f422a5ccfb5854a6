#include "daemon/cli/waiting_line.h"

#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <utility>

namespace hotframe {
namespace {

// A pager or a full-screen view reads single keys, and the screen is then that program's.
bool isAtAPrompt() {
  termios modes{};
  const char* terminal = std::getenv("TERM");
  return ::tcgetattr(STDERR_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) != 0 &&
         ::tcgetpgrp(STDERR_FILENO) == ::getpgrp() &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

void WaitingLine::update() {
  const auto waited =
      std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
  if (!hasEnded_ && waited.count() >= 3 && isAtAPrompt()) {
    isShown_ = true;
    std::fputs(
        fmt::format("\rhotframe: waiting for the answer, {}s{}\x1b[K", waited.count(), advice_)
            .c_str(),
        stderr);
  }
}

void WaitingLine::end() {
  hasEnded_ = true;
  if (std::exchange(isShown_, false)) {
    std::fputs("\r\x1b[K", stderr);
  }
}

}  // namespace hotframe
