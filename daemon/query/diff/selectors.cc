#include "daemon/query/diff/selectors.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/query/catalog.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/range_end.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

constexpr std::chrono::hours kUsualWindow(1);

struct SideText {
  std::optional<Second> since;
  std::optional<Second> until;
  std::vector<Label> labels;
};

std::string unixText(std::optional<Second> time) {
  return time ? std::to_string(std::max(*time, Second{}).time_since_epoch().count()) : "";
}

std::string trimmed(const std::string& text) {
  const auto first = text.find_first_not_of(' ');
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

// A backslash takes the meaning from a comma or a backslash after it.
std::vector<std::string> splitAtCommas(const std::string& text) {
  std::vector<std::string> parts(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      parts.emplace_back();
    } else {
      i += text[i] == '\\' && (text[i + 1] == ',' || text[i + 1] == '\\') ? 1 : 0;
      parts.back() += text[i];
    }
  }
  return parts;
}

SideText parseSide(const std::string& text) {
  const auto now = currentSecond();
  SideText side;
  bool hasRange = false;
  for (const auto& part : splitAtCommas(text)) {
    if (const auto equals = part.find('='); equals != 0 && equals != std::string::npos) {
      side.labels.emplace_back(trimmed(part.substr(0, equals)), part.substr(equals + 1));
    } else if (const auto dots = part.find(".."); dots != std::string::npos && !hasRange) {
      hasRange = true;
      if (const auto start = part.substr(0, dots); !trimmed(start).empty()) {
        side.since = parseTime(start, now);
      }
      if (const auto end = part.substr(dots + 2); !trimmed(end).empty()) {
        side.until = parseEnd(end, side.since.value_or(Second::min()), now);
      }
      if (side.since && side.until && side.since > side.until) {
        throw UsageError(fmt::format("{} ends ({}) before it begins ({})", quote(part),
                                     formatTime(*side.until), formatTime(*side.since)));
      }
    } else {
      throw UsageError(
          fmt::format("{} is not a selector: write one time range, labels or both, as in "
                      "13:00..14:00,version=1.4",
                      quote(text)));
    }
  }
  return side;
}

}  // namespace

Parameters sideParameters(const Parameters& shared, const std::string& text) {
  auto side = text.empty() ? SideText{} : parseSide(text);
  const auto selector = parseSelector(shared);
  if (!side.until && shared.has("until")) {
    side.until = selector.until;
  }
  if (!side.since && shared.has("since")) {
    // A daemon's default of the last hour says nothing about a range that ended before it.
    side.since =
        side.until && *side.until <= selector.since ? *side.until - kUsualWindow : selector.since;
  }

  Parameters parameters;
  const auto names = selectorAnd({"by", "measure", "own"});
  for (const auto& [name, value] : shared.entries()) {
    if (name != "since" && name != "until" && std::count(names.begin(), names.end(), name) > 0) {
      parameters.add(name, value);
    }
  }
  for (const auto& [name, time] : {std::pair("since", side.since), {"until", side.until}}) {
    if (time) {
      parameters.add(name, unixText(time));
    }
  }
  for (const auto& [key, value] : side.labels) {
    if (key == "service" || key == "route") {
      parameters.add(key, value);
    } else {
      parameters.add("label", fmt::format("{}={}", key, value));
    }
  }
  return parameters;
}

std::array<std::string, 2> sideTexts(const Parameters& parameters) {
  const auto at = parameters.parse(
      "at", [](const std::string& text) { return parseTime(text, currentSecond()); });
  const auto window = parameters.parse("window", parseDuration);
  const auto base = parameters.get("base");
  const auto next = parameters.get("new");
  if (!at && window) {
    throw UsageError("--window is the time on each side of --at: give that too");
  }
  if (!at && base && next) {
    return {*base, *next};
  }
  if (!at || base || next) {
    throw UsageError(
        "say what to compare: either BASE and NEW, each a file or a selector, or --at TIME");
  }
  const auto selector = parseSelector(parameters);
  if (*at <= selector.since || *at >= selector.until) {
    throw UsageError("--at must be between --since and --until");
  }
  const auto length = std::chrono::ceil<std::chrono::seconds>(window.value_or(kUsualWindow));
  const auto first = parameters.has("since") ? selector.since : *at - length;
  const auto last = parameters.has("until") ? selector.until : *at + length;
  return {unixText(first) + ".." + unixText(at), unixText(at) + ".." + unixText(last)};
}

std::string withUnixTimes(const std::string& text) {
  const auto side = parseSide(text);
  auto result = unixText(side.since) + ".." + unixText(side.until);
  for (const auto& [key, value] : side.labels) {
    result += ',';
    for (const char c : fmt::format("{}={}", key, value)) {
      result.append(c == ',' || c == '\\' ? 1 : 0, '\\') += c;
    }
  }
  return result;
}

}  // namespace hotframe
