// Who reads the messages that this thread writes: a user of the command, or of the web page. The
// page has buttons where the command has options, and its own time zone.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace hotframe {

class Parameters;

// The page gives this with every question: how many minutes its clock is ahead of UTC.
inline constexpr std::string_view kForPage = "for-page";

// While one exists, its thread writes for the page.
class PageReader {
 public:
  explicit PageReader(std::chrono::minutes utcOffset);
  // Changes nothing unless the question is the page's. Throws UsageError.
  explicit PageReader(const Parameters& question);
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  ~PageReader();

 private:
  std::optional<std::chrono::minutes> before_;
};

// None while the thread writes for the command.
std::optional<std::chrono::minutes> utcOffsetOfPage();

inline const char* forReader(const char* ofCommand, const char* ofPage) {
  return utcOffsetOfPage() ? ofPage : ofCommand;
}

// "--focus" for the command, and "focus" for the page.
std::string optionForReader(std::string_view name);

}  // namespace hotframe
