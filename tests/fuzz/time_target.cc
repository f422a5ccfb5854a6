// Times, durations, sizes and shares as people type them.
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"
#include "tests/fuzz/target.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe::fuzz {
namespace {

bool parses(auto use) {
  try {
    use();
    return true;
  } catch (const UsageError& error) {
    insist(printable(error.what()) == error.what(), "a message is safe to show");
    return false;
  }
}

void useTime(std::string_view text) {
  const Second time = parseTime(text, kMadeUpTime);
  // As text, since an hour comes twice when summer time ends.
  const std::string shown = formatTime(time);
  insist(formatTime(parseTime(shown, kMadeUpTime)) == shown, "a time reads back as it is shown");
  insist(Time(time) >= Time(), "a time fits in nanoseconds");
}

void useDuration(std::string_view text) {
  const double seconds = toSeconds(parseDuration(text));
  const auto again = tryParseDuration(formatSeconds(seconds));
  insist(again && std::abs(toSeconds(*again) - seconds) <= 0.03 * seconds + 1e-6,
         "a duration reads back nearly as it is shown");
}

bool runTime(std::string_view text) {
  return std::max({parses([&] { useTime(text); }), parses([&] { useDuration(text); }),
                   parses([&] { formatSize(parseSize(text)); }),
                   parses([&] { counted(parseCount(text), "sample"); }),
                   parses([&] { insist(parseShare(text) >= 0, "a share is not negative"); })});
}

Seeds timeSeeds() {
  Seeds seeds{formatTime(kMadeUpTime),
              formatSize(5'000'000),
              "now",
              "now-15m",
              "2 days ago",
              "today",
              "yesterday 2:30 pm",
              "14:30",
              "2026-03-01T14:30:00.5+01:00",
              "20260301T143000Z",
              "2026-03-01 14:30 UTC",
              "@1800000000",
              "1800000000000",
              "512MiB",
              "0.5 %",
              "3µs"};
  for (const double seconds : {1e-4, 0.0125, 1.2, 200.0, 5400.0, 1e6}) {
    seeds.push_back(formatSeconds(seconds));
  }
  return seeds;
}

}  // namespace

Target timeTarget() { return {"time", runTime, timeSeeds, false}; }

}  // namespace hotframe::fuzz
