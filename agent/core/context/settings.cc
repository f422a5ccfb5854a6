#include "agent/core/context/settings.h"

#include <sys/un.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "proto/framing.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

constexpr double kDefaultBudget = 0.05;
constexpr std::size_t kMaxListBytes = 16384;
constexpr std::size_t kMaxPathBytes = 4096;

// An environment file saved on Windows leaves a carriage return on every value.
std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

[[noreturn]] void refuse(const char* variable, std::string_view value, const std::string& forms) {
  std::string shown(value.substr(0, 80));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  throw BadSetting(std::string(variable) + " is \"" + shown + "\", but it takes " + forms);
}

bool meansOff(std::string_view lower) {
  return lower == "off" || lower == "false" || lower == "no";
}

bool meansOn(std::string_view lower) {
  return lower == "1" || lower == "on" || lower == "true" || lower == "yes";
}

struct Quantity {
  double number;
  std::string_view unit;
};

std::optional<Quantity> parseQuantity(std::string_view text) {
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc{} || !std::isfinite(number) || number < 0) {
    return std::nullopt;
  }
  return Quantity{number, trim(text.substr(end - text.data()))};
}

Nanos parseInterval(std::string_view text, std::string& warning) {
  const std::string lower = lowerCase(text);
  if (lower.empty() || meansOff(lower)) {
    return 0ns;
  }
  constexpr std::array<std::pair<std::string_view, Nanos>, 9> kUnits{{{"", 1us},
                                                                      {"us", 1us},
                                                                      {"\u00b5s", 1us},
                                                                      {"\u03bcs", 1us},
                                                                      {"ms", 1ms},
                                                                      {"s", 1s},
                                                                      {"sec", 1s},
                                                                      {"m", 1min},
                                                                      {"min", 1min}}};
  const std::optional<Quantity> quantity = parseQuantity(lower);
  for (const auto& [unit, length] : kUnits) {
    if (!quantity || quantity->unit != unit) {
      continue;
    }
    const std::chrono::duration<double, std::nano> interval = quantity->number * length;
    if (interval > kLongestInterval) {
      break;
    }
    if (interval > 0ns && interval < kShortestInterval) {
      warning = "PERF_INTERVAL is below the shortest interval, so 100us is used instead";
      return kShortestInterval;
    }
    return std::chrono::round<Nanos>(interval);
  }
  refuse("PERF_INTERVAL", text,
         "a number of microseconds, a time such as 500us, 10ms or 2s (at most a minute), or off");
}

std::optional<double> parseBudget(std::string_view text) {
  const std::string lower = lowerCase(text);
  if (lower.empty()) {
    return kDefaultBudget;
  }
  if (meansOff(lower)) {
    return std::nullopt;
  }
  const std::optional<Quantity> quantity = parseQuantity(lower);
  if (!quantity || quantity->unit != "%" || quantity->number <= 0 || quantity->number > 100) {
    refuse("PERF_BUDGET", text, "a share of a core such as 2% or 0.5%, or off");
  }
  return quantity->number / 100;
}

double parseMemoryShare(std::string_view text) {
  const std::string lower = lowerCase(text);
  if (lower.empty() || lower == "0" || meansOff(lower) || meansOn(lower)) {
    return meansOn(lower) ? 1 : 0;
  }
  const std::optional<Quantity> quantity = parseQuantity(lower);
  if (!quantity || quantity->unit != "%" || quantity->number > 100) {
    refuse("PERF_MEMORY", text, "on, off, or a share of the time such as 10%");
  }
  return quantity->number / 100;
}

std::string limited(const char* variable, std::string_view text, std::size_t limit) {
  if (text.size() > limit) {
    refuse(variable, text, "at most " + std::to_string(limit) + " bytes");
  }
  return std::string(text);
}

// The application may change its working directory before the collector uses the path.
std::string absolutePath(const char* variable, std::string_view text, std::size_t limit) {
  std::error_code ignored;
  return limited(variable, text.empty() ? "" : std::filesystem::absolute(text, ignored).string(),
                 limit);
}

Grouping checkedGrouping(const Grouping& texts) {
  parseLabels(texts.labels);
  for (const std::string_view pattern : splitList(texts.routes)) {
    if (!pattern.starts_with('/') || pattern.size() > wire::kMaxValueBytes) {
      refuse("PERF_ROUTES", pattern, "paths such as /blog/{slug} or /files/*, separated by commas");
    }
  }
  return {.service = limited("PERF_SERVICE", trim(texts.service), wire::kMaxValueBytes),
          .labels = limited("PERF_LABELS", texts.labels, kMaxListBytes),
          .root = absolutePath("PERF_ROOT", trim(texts.root), kMaxPathBytes),
          .routes = limited("PERF_ROUTES", texts.routes, kMaxListBytes),
          .routeKeys = limited("PERF_ROUTE_KEYS", trim(texts.routeKeys), kMaxPathBytes)};
}

}  // namespace

std::vector<std::string_view> splitList(std::string_view text) {
  std::vector<std::string_view> items;
  while (!text.empty()) {
    const std::size_t comma = std::min(text.find(','), text.size());
    if (const std::string_view item = trim(text.substr(0, comma)); !item.empty()) {
      items.push_back(item);
    }
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return items;
}

IdHeaders parseIdHeaders(std::string_view text) {
  if (!text.empty() && !LabelSet::validKey(text)) {
    refuse("PERF_REQUEST_ID", text, "the name of a header, such as X-Request-Id, or auto or off");
  }
  // PHP reads an ini file's "off" as nothing.
  return text.empty() || meansOff(lowerCase(text)) ? IdHeaders() : IdHeaders(text);
}

bool parseNative(std::string_view text) {
  const std::string lower = lowerCase(trim(text));
  if (meansOn(lower)) {
    return true;
  }
  if (!lower.empty() && lower != "0" && !meansOff(lower)) {
    refuse("PERF_NATIVE", text, "1 or on, and 0 or off");
  }
  return false;
}

LabelSet parseLabels(std::string_view text) {
  LabelSet labels;
  for (const std::string_view item : splitList(text)) {
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos ||
        !labels.set(trim(item.substr(0, equals)), trim(item.substr(equals + 1)))) {
      refuse("PERF_LABELS", item,
             "up to " + std::to_string(LabelSet::kMaxLabels) +
                 " pairs such as version=1.4,env=prod, with keys of letters, digits and _.-");
    }
  }
  return labels;
}

Settings parseSettings(const SettingTexts& texts) {
  Settings settings;
  settings.interval = parseInterval(trim(texts.interval), settings.warning);
  if (settings.interval == 0ns) {
    return settings;
  }
  const std::string_view socket = trim(texts.socket);
  settings.socket = absolutePath("PERF_SOCKET", socket.empty() ? wire::kDefaultAgentSocket : socket,
                                 sizeof(sockaddr_un::sun_path) - 1);
  settings.budget = parseBudget(trim(texts.budget));
  settings.idHeaders = parseIdHeaders(trim(texts.requestId));
  settings.native = parseNative(texts.native);
  settings.memoryShare = parseMemoryShare(trim(texts.memory));
  settings.grouping = checkedGrouping(texts.grouping);
  return settings;
}

}  // namespace hotframe::agent
