#include "daemon/clickhouse/import.h"

#include <set>

#include "daemon/clickhouse/merge.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/sqlite/database.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "daemon/text/escape.h"

namespace hotframe::clickhouse {
namespace {

constexpr std::chrono::hours kImportedAtOnce{1};

// Empty segments with the last numbers that a central store has of its hosts. One whose
// acknowledgement was lost is then known when its host sends it to ClickHouse.
std::vector<CheckedSegment> lastReceived(const std::filesystem::path& journal) {
  const auto database = openSnapshot(journal, kJournalVersion);
  std::vector<CheckedSegment> marks;
  for (Sql row(database, "SELECT origin, sequence FROM origins"); row.executeStep();) {
    const std::uint64_t sequence = row.number(1);
    marks.push_back({.origin = row.bytes(0),
                     .sequence = sequence,
                     .blob = encodeSegment(row.bytes(0), sequence, {})});
  }
  return marks;
}

std::set<Second> hoursIn(const Source& source, Second since) {
  const auto sums =
      source.aggregate({.since = since, .measure = {}}, {.step = kImportedAtOnce}).profile.records;
  std::set<Second> hours;
  const auto add = [&](const auto& records) {
    for (const auto& record : records) {
      hours.insert(record.time);
    }
  };
  add(sums.samples);
  add(sums.losses);
  add(sums.requestTotals);
  return hours;
}

std::set<std::string> hostsIn(const Source& source, const Selector& hour) {
  const auto contexts = source.aggregate(hour, {.contexts = true}).profile.dictionary.contexts;
  std::set<std::string> hosts;
  for (std::uint32_t i = 1; i < contexts.size(); ++i) {
    hosts.emplace(contexts[ContextId{i}].host());
  }
  return hosts;
}

Selection everythingIn(const Source& source, const Selector& selector) {
  std::vector<Selection> parts;
  parts.push_back(source.aggregate(
      selector,
      {.stacks = true, .contexts = true, .step = std::chrono::seconds(1), .speeds = true}));
  parts.push_back(
      source.findRequests({.selector = selector, .limit = SIZE_MAX, .timelines = true}));
  return merge(std::move(parts));
}

}  // namespace

Imported importStore(const std::string& folder, Second since, ClickHouseStore& target,
                     const std::function<void(Second, std::size_t, std::size_t)>& progress) {
  constexpr std::size_t kDeliveryBytes = 8'000'000;
  const auto journal = std::filesystem::path(folder) / "hotframe.db";
  if (!std::filesystem::exists(journal)) {
    throw std::runtime_error(quote(folder) + " is not a store: it has no hotframe.db");
  }
  const auto source = openSqliteStore(folder, {}, {.bytes = std::size_t{8} << 30});
  if (target.hasHeardFrom(source->id())) {
    throw std::runtime_error(
        quote(folder) + " has forwarded its data, which is here already and would count twice");
  }
  target.deliver({.segments = lastReceived(journal)});
  target.deliver({.hosts = source->hosts()});

  Imported imported;
  imported.damaged = source->summary().setAside.size();
  Delivery delivery;
  std::size_t bytes = 0;
  const auto deliver = [&] {
    const auto segments = delivery.segments.size();
    const auto fresh = target.deliver(std::exchange(delivery, {}));
    imported.copied += fresh;
    imported.known += segments - fresh;
    bytes = 0;
  };
  const auto hours = hoursIn(*source, std::chrono::floor<std::chrono::hours>(since));
  for (std::size_t done = 0; const auto hour : hours) {
    Selector selector{.since = hour, .until = hour + kImportedAtOnce, .measure = {}};
    for (const auto& host : hostsIn(*source, selector)) {
      selector.labels = {{kHostLabel, host}};
      const auto [profile, partial, subset] = everythingIn(*source, selector);
      imported.damaged += partial ? 1 : 0;
      const auto origin = "import/" + source->id() + "/" + host;
      const std::uint64_t sequence = hour.time_since_epoch() / kImportedAtOnce + 1;
      delivery.segments.push_back({.origin = origin,
                                   .sequence = sequence,
                                   .blob = encodeSegment(origin, sequence, profile)});
      if ((bytes += delivery.segments.back().blob.size()) > kDeliveryBytes) {
        deliver();
      }
    }
    deliver();
    progress(hour, ++done, hours.size());
  }
  return imported;
}

}  // namespace hotframe::clickhouse
