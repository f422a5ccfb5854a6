#include "daemon/text/reader.h"

#include <absl/strings/numbers.h>

#include "daemon/text/escape.h"
#include "daemon/text/parameters.h"

namespace hotframe {
namespace {

thread_local std::optional<std::chrono::minutes> pageOffset;

std::chrono::minutes parseUtcOffset(const std::string& text) {
  constexpr int kDay = 24 * 60;
  int minutes = 0;
  if (!absl::SimpleAtoi(text, &minutes) || minutes <= -kDay || minutes >= kDay) {
    throw UsageError(quote(text) + " is not a time zone's offset from UTC, in minutes");
  }
  return std::chrono::minutes(minutes);
}

}  // namespace

PageReader::PageReader(std::chrono::minutes utcOffset) : before_(pageOffset) {
  pageOffset = utcOffset;
}

PageReader::PageReader(const Parameters& question) : before_(pageOffset) {
  if (const auto offset = question.parse(kForPage, parseUtcOffset)) {
    pageOffset = offset;
  }
}

PageReader::~PageReader() { pageOffset = before_; }

std::optional<std::chrono::minutes> utcOffsetOfPage() { return pageOffset; }

std::string optionForReader(std::string_view name) {
  return forReader("--", "") + std::string(name);
}

}  // namespace hotframe
