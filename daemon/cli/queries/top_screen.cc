#include "daemon/cli/queries/top_screen.h"

#include <unistd.h>

#include <clocale>
#include <cwchar>

#include "daemon/cli/terminal.h"
#include "daemon/text/errors.h"

#define NCURSES_NOMACROS
#include <curses.h>

namespace hotframe {
namespace {

std::wstring cutToColumns(const std::string& text, int columns) {
  std::wstring wide(text.size(), L' ');
  wide.resize(std::min(std::mbstowcs(wide.data(), text.c_str(), wide.size()), wide.size()));
  for (std::size_t i = 0; i < wide.size(); ++i) {
    const int width = std::max(::wcwidth(wide[i]), 0);
    if (width > columns) {
      wide.resize(i);
    } else {
      columns -= width;
    }
  }
  return wide.append(columns, L' ');
}

}  // namespace

Screen::Screen() {
  if (::isatty(STDIN_FILENO) != 1 || ::isatty(STDOUT_FILENO) != 1) {
    throw UsageError("--live needs a terminal: leave it out, and try --since 1m");
  }
  std::setlocale(LC_CTYPE, "C.UTF-8");
  screen_ = ::newterm(nullptr, stdout, stdin);
  if (screen_ == nullptr) {
    throw UsageError("--live does not know this terminal: set TERM to its type, such as xterm");
  }
  ::cbreak();
  ::noecho();
  ::keypad(stdscr, true);
  ::curs_set(0);
  ::set_escdelay(50);
}

Screen::~Screen() {
  ::endwin();
  ::delscreen(screen_);
}

std::size_t Screen::height() const { return ::getmaxy(stdscr); }

void Screen::draw(const std::vector<ScreenLine>& content) const {
  ::werase(stdscr);
  for (int y = 0; const auto& [text, look] : content) {
    const auto style = look == ScreenLine::Look::kReversed             ? A_REVERSE
                       : look == ScreenLine::Look::kBold && mayStyle() ? A_BOLD
                                                                       : A_NORMAL;
    ::wattr_set(stdscr, style, 0, nullptr);
    ::mvwaddwstr(stdscr, y++, 0, cutToColumns(text, ::getmaxx(stdscr)).c_str());
  }
  ::wrefresh(stdscr);
}

int Screen::waitForKey(std::chrono::milliseconds longest) const {
  constexpr int kEscape = 27;
  constexpr int kDelete = 127;
  ::wtimeout(stdscr, static_cast<int>(std::max<std::int64_t>(longest.count(), 0)));
  switch (const int key = ::wgetch(stdscr)) {
    case ERR:
      if (::isatty(STDIN_FILENO) != 1) {
        throw std::runtime_error("the terminal has gone");
      }
      return kNoKey;
    case KEY_UP:
      return kUp;
    case KEY_DOWN:
      return kDown;
    case KEY_PPAGE:
      return kPageUp;
    case KEY_NPAGE:
      return kPageDown;
    case '\n':
    case KEY_ENTER:
    case KEY_RIGHT:
      return kEnter;
    case kEscape:
    case KEY_LEFT:
      return kBack;
    case '\b':
    case kDelete:
    case KEY_BACKSPACE:
      return kErase;
    default:
      return key < kUp ? key : kResize;
  }
}

}  // namespace hotframe
