// The terminal, taken over for a view that redraws itself.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

struct screen;

namespace hotframe {

// A key is a byte of typed text, or one of these.
enum ScreenKey : int {
  kNoKey = -1,
  kUp = 256,
  kDown,
  kPageUp,
  kPageDown,
  kEnter,
  kBack,
  kErase,
  kResize
};

struct ScreenLine {
  enum class Look { kPlain, kBold, kReversed };

  std::string text;  // printable
  Look look = Look::kPlain;
};

class Screen {
 public:
  // Throws UsageError if there is no terminal, or it cannot do this.
  Screen();
  Screen(const Screen&) = delete;
  ~Screen();

  std::size_t height() const;
  // Lines are cut at the right edge.
  void draw(const std::vector<ScreenLine>& content) const;
  // Throws if the terminal has gone.
  int waitForKey(std::chrono::milliseconds longest) const;

 private:
  screen* screen_ = nullptr;
};

}  // namespace hotframe
