#include "daemon/text/timestamp.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <optional>

#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/range_end.h"
#include "daemon/text/reader.h"

namespace hotframe {
namespace {

absl::TimeZone zoneOfReader() {
  const auto offset = utcOffsetOfPage();
  return offset ? absl::FixedTimeZone(static_cast<int>(std::chrono::seconds(*offset).count()))
                : absl::LocalTimeZone();
}

std::optional<absl::Time> parseIso(std::string text) {
  if (text.ends_with(" UTC")) {
    text.replace(text.size() - 4, 4, "Z");
  }
  // ISO 8601's basic form, 20260301T143000, lacks the separators.
  if (text.size() >= 15 && text[8] == 'T' && text.find_first_of("-:") >= 15) {
    text.insert(13, ":").insert(11, ":").insert(6, "-").insert(4, "-");
  }
  for (const auto* clock :
       {"", "T%H:%M", "T%H:%M:%E*S", " %H:%M", " %H:%M:%E*S", " %I %p", " %I:%M %p"}) {
    for (const auto* zone : {"", " %Ez"}) {
      absl::Time time;
      if ((*clock != '\0' || *zone == '\0') &&
          absl::ParseTime(fmt::format("%E4Y-%m-%d{}{}", clock, zone), text, zoneOfReader(), &time,
                          nullptr)) {
        return time;
      }
    }
  }
  return std::nullopt;
}

std::optional<absl::Time> onDay(absl::CivilDay day, absl::string_view clock) {
  return parseIso(absl::FormatCivilTime(day) + (clock.empty() ? "" : " ") +
                  std::string(absl::StripAsciiWhitespace(clock)));
}

std::optional<absl::Time> parseUpperCase(absl::string_view text, absl::Time now) {
  const auto today = absl::ToCivilDay(now, zoneOfReader());
  if (text == "NOW") {
    return now;
  }
  if (absl::ConsumePrefix(&text, "TODAY")) {
    return onDay(today, text);
  }
  if (absl::ConsumePrefix(&text, "YESTERDAY")) {
    return onDay(today - 1, text);
  }
  // A small number is far more likely a duration without its unit than a day in 1970.
  if (double unixTime = 0; absl::SimpleAtod(absl::StripPrefix(text, "@"), &unixTime) &&
                           (unixTime >= 1e8 || text == "0")) {
    // Thirteen digits are milliseconds, as in a dashboard's URL.
    return absl::UnixEpoch() + absl::Seconds(unixTime >= 1e12 ? unixTime / 1e3 : unixTime);
  }
  if (absl::StartsWith(text, "NOW-")) {
    text.remove_prefix(3);
  }
  if (const auto age =
          tryParseDuration(std::string(absl::StripPrefix(absl::StripSuffix(text, " AGO"), "-")))) {
    return now - absl::FromChrono(*age);
  }
  if (const auto time = text.empty() ? std::nullopt : onDay(today, text)) {
    return *time <= now ? time : onDay(today - 1, text);
  }
  return parseIso(std::string(text));
}

}  // namespace

std::chrono::sys_seconds parseTime(std::string_view text, std::chrono::sys_seconds now) {
  constexpr std::int64_t kYear2200 = 7'258'118'400;
  const auto upper = absl::AsciiStrToUpper(std::string(text));
  const auto time = parseUpperCase(absl::StripAsciiWhitespace(upper), absl::FromChrono(now));
  if (!time || absl::ToUnixSeconds(*time) > kYear2200) {
    throw UsageError(fmt::format(
        "{} is not a time: write one such as 15m, 2h, yesterday, 14:30, 2026-03-01T14:30Z or "
        "Unix seconds",
        quote(text)));
  }
  return std::chrono::sys_seconds(
      std::chrono::seconds(std::max<std::int64_t>(absl::ToUnixSeconds(*time), 0)));
}

std::chrono::sys_seconds parseEnd(const std::string& text, std::chrono::sys_seconds start,
                                  std::chrono::sys_seconds now) {
  const auto end = parseTime(text, now);
  const auto today =
      onDay(absl::ToCivilDay(absl::FromChrono(now), zoneOfReader()), absl::AsciiStrToUpper(text));
  return end < start && today
             ? std::chrono::sys_seconds(std::chrono::seconds(absl::ToUnixSeconds(*today)))
             : end;
}

std::string formatTime(std::chrono::sys_seconds time) {
  return formatUnixTime(static_cast<double>(time.time_since_epoch().count()));
}

std::string formatUnixTime(double seconds) {
  const auto offset = utcOffsetOfPage();
  const auto* zone = !offset ? "" : offset->count() == 0 ? " UTC" : " %Ez";
  return absl::FormatTime(fmt::format("%Y-%m-%d %H:%M:%S{}", zone),
                          absl::UnixEpoch() + absl::Seconds(seconds), zoneOfReader());
}

}  // namespace hotframe
