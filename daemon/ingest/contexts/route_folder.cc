#include "daemon/ingest/contexts/route_folder.h"

#include "daemon/ingest/contexts/places.h"
#include "proto/route_shape.h"

namespace hotframe {
namespace {

// Such as en and pt-BR.
bool isLanguageCode(std::string_view segment) {
  return (segment.size() == 2 ||
          (segment.size() == 5 && (segment[2] == '-' || segment[2] == '_'))) &&
         route::isLower(segment[0]) && route::isLower(segment[1]);
}

// Such as api, wp-admin, v2 and 1.0. Programmers name what follows it, and can name a lot.
bool leadsToEndpoints(std::string_view segment) {
  const auto lastWord = segment.substr(segment.find_last_of("-_") + 1);
  return route::isListed(lastWord, "api admin ajax backend json rest rpc") ||
         (segment.size() > 1 && segment[0] == 'v' && route::isDigit(segment[1])) ||
         segment.ends_with("{number}.{number}");
}

}  // namespace

const RouteFolder::Rules& RouteFolder::rulesAfter(std::string_view before) {
  static constexpr Rules kTopLevel{{200, 100, 32, 200, 32}, true, 5, 0.01};
  static constexpr Rules kEndpoints{{200, 200, 200, 200, 200}, false, 5, 0.01};
  static constexpr Rules kItems{{32, 32, 32, 200, 32}, false, 20, 0.08};
  if (!before.ends_with('/')) {
    return kEndpoints;  // a query's value
  }
  before.remove_suffix(1);
  const auto slash = before.rfind('/');
  const auto parent = before.substr(slash + 1);
  if (before.empty() || parent.ends_with(".php") || (slash == 0 && isLanguageCode(parent))) {
    return kTopLevel;
  }
  return leadsToEndpoints(parent) ? kEndpoints : kItems;
}

void RouteFolder::Position::learn(std::size_t hash, Kind kind, const Usage& usage, Second now) {
  if (values.size() >= kMaxValuesOfAPosition) {
    dropLighterHalf(values, [&](const Value& value) {
      return std::pair(value.isPage || value.isBusy || !isFolded[value.kind], value.requests);
    });
    recount();
  }
  const auto [entry, isNew] = values.try_emplace(hash);
  Value& value = entry->second;
  counts[value.kind] -= isNew ? 0 : 1;
  value.kind = usage.served > 0 ? kind : value.kind;
  ++counts[value.kind];
  value.lastUsed = now;
  value.requests += static_cast<double>(usage.requests);
  value.seconds += usage.seconds;
  requests += static_cast<double>(usage.requests);
  seconds += usage.seconds;

  if (counts[value.kind] > rules->mostValues[value.kind] &&
      !std::exchange(isFolded[value.kind], true)) {
    for (auto& [other, known] : values) {
      if (known.kind == value.kind) {
        known.isPage = rules->isTopLevel && known.kind != kManyWords && known.requests > 1;
        known.isBusy = false;
        judge(known);
      }
    }
  }
  judge(value);
}

// One that is near the limit must not change its name back and forth.
void RouteFolder::Position::judge(Value& value) const {
  const double share = rules->busyShare / (value.isBusy ? 2 : 1);
  value.isBusy = (value.isBusy || value.requests >= rules->busyRequests) &&
                 (value.requests > share * requests || value.seconds > share * seconds);
}

bool RouteFolder::Position::folds(std::size_t hash, Kind kind) const {
  const auto known = values.find(hash);
  if (known == values.end()) {
    return isFolded[kind];
  }
  const Value& value = known->second;
  return (isFolded[kind] || isFolded[value.kind]) && !value.isBusy && !value.isPage;
}

void RouteFolder::Position::recount() {
  counts = {};
  for (const auto& [hash, value] : values) {
    ++counts[value.kind];
  }
}

void RouteFolder::append(std::string_view service, std::string_view value, const Usage& usage,
                         Second now, std::string& route) {
  if (value.empty() || route::isPlaceholder(value)) {
    route += value;
    return;
  }
  constexpr std::hash<std::string_view> kHashOf;
  const std::size_t where = kHashOf(service) * 31 + kHashOf(route);
  const Rules& rules = rulesAfter(route);
  const auto separators = std::ranges::count_if(value, [](char c) { return c == '-' || c == '_'; });
  const auto kind = value.ends_with(".php")                ? kScript
                    : !rules.isTopLevel || separators == 0 ? kPlain
                    : separators == 1                      ? kTwoWords
                                                           : kManyWords;
  // Until a request has ended, nobody knows whether its path exists.
  if (usage.requests > 0) {
    Position& position = positions_[where];
    position.rules = &rules;
    position.lastUse = ++uses_;
    size_ -= position.values.size();
    position.learn(kHashOf(value), kind, usage, now);
    size_ += position.values.size();
  }
  const auto position = positions_.find(where);
  route += position != positions_.end() && position->second.folds(kHashOf(value), kind)
               ? route::kName
               : value;
}

std::string RouteFolder::fold(std::string_view service, std::string_view route,
                              route::Source source, const Usage& usage, Second now) {
  if (source == route::Source::kProgram) {
    return std::string(route);
  }
  while (size_ > kMaxValues) {
    dropLighterHalf(positions_, [](const Position& position) { return position.lastUse; });
    size_ = 0;
    for (const auto& [where, position] : positions_) {
      size_ += position.values.size();
    }
  }

  std::string folded;
  std::string_view path = route::takeUntil(route, '?');
  if (source == route::Source::kPattern) {
    folded = std::exchange(path, {});
  }
  while (!path.empty()) {
    const bool isLast = path.find('/') == std::string_view::npos;
    append(service, route::takeUntil(path, '/'), usage, now, folded);
    folded += isLast ? "" : "/";
  }
  for (char separator = '?'; !route.empty(); separator = '&') {
    const std::string_view pair = route::takeUntil(route, '&');
    const std::size_t valueStart = pair.find('=') + 1;
    folded.append(1, separator).append(pair.substr(0, valueStart));
    append(service, pair.substr(valueStart), usage, now, folded);
  }
  return folded;
}

void RouteFolder::age(Second now) {
  size_ = 0;
  for (auto& [where, position] : positions_) {
    std::erase_if(position.values,
                  [&](const auto& value) { return value.second.lastUsed < now - kMemory; });
    position.requests /= 2;
    position.seconds /= 2;
    for (auto& [hash, value] : position.values) {
      value.requests /= 2;
      value.seconds /= 2;
    }
    position.recount();
    for (std::size_t kind = 0; kind < kKinds; ++kind) {
      position.isFolded[kind] =
          position.isFolded[kind] && position.counts[kind] > position.rules->mostValues[kind] / 2;
    }
    size_ += position.values.size();
  }
  std::erase_if(positions_, [](const auto& position) { return position.second.values.empty(); });
}

}  // namespace hotframe
