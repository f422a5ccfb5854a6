// Shows on a terminal for how long an answer has been awaited, once that is more than a moment. It
// leaves nothing behind.
#pragma once

#include <chrono>
#include <string_view>

namespace hotframe {

class WaitingLine {
 public:
  explicit WaitingLine(std::string_view advice) : advice_(advice) {}
  WaitingLine(const WaitingLine&) = delete;
  ~WaitingLine() { end(); }

  void update();
  void end();

 private:
  const std::string_view advice_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool hasEnded_ = false;
  bool isShown_ = false;
};

}  // namespace hotframe
