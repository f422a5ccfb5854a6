#include "daemon/clickhouse/shard.h"

#include <fmt/format.h>

#include <set>

#include "daemon/clickhouse/commit.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/clickhouse/sql.h"
#include "daemon/net/unavailable.h"
#include "daemon/os/log.h"
#include "daemon/store/codec/segment.h"
#include "daemon/text/escape.h"

namespace hotframe::clickhouse {
namespace {

// ClickHouse knows only the native ports of a cluster, so each server is taken to have the same
// HTTP port as the one that was asked.
std::vector<HostPort> serversOfCluster(Server& asked, const std::string& cluster,
                                       std::optional<std::uint16_t> port) {
  std::vector<HostPort> servers;
  for (auto rows = asked.selectOutside(
           "SELECT host_name, replica_num > 1 FROM system.clusters WHERE cluster = " +
           literal(cluster) + " ORDER BY shard_num");
       rows.more();) {
    servers.push_back({rows.get<std::string>(), port});
    if (rows.get<std::uint8_t>() != 0) {
      throw std::runtime_error(
          fmt::format("the cluster {} has replicas, which hotframe's tables do not use: name one "
                      "with a single server for each shard, or list those in clickhouse_shards",
                      quote(cluster)));
    }
  }
  if (servers.empty()) {
    throw std::runtime_error(
        fmt::format("ClickHouse at {} knows no cluster {}: system.clusters lists those it does",
                    asked.name(), quote(cluster)));
  }
  return servers;
}

std::vector<HostPort> findServers(const Options& options, const Location& location,
                                  const Login& login) {
  const auto port = location.server.port;
  if (!options.cluster.empty()) {
    Server asked(location, login);
    return serversOfCluster(asked, options.cluster, port);
  }
  std::vector<HostPort> servers;
  for (const auto& shard : options.shards) {
    auto& server = servers.emplace_back(parseHostPort(shard));
    server.port = server.port ? server.port : port;
  }
  return servers.empty() ? std::vector{location.server} : servers;
}

// Some origins move to a new shard, which must know what the old ones have of them.
void shareSequences(std::deque<Shard>& shards, const std::vector<std::uint32_t>& recorded) {
  for (std::size_t from = 0; from < shards.size(); ++from) {
    if (recorded[from] == 0 || recorded[from] == shards.size()) {
      continue;
    }
    auto& server = shards[from].unverified();
    const auto month = readHead(server).epoch / kEpochsInMonth;
    RowWriter copy;
    for (auto rows =
             server.select(fmt::format("SELECT origin, max(sequence) FROM ({} UNION ALL "
                                       "SELECT origin, sequence FROM origins) GROUP BY origin",
                                       selectSequences(0)),
                           6 * kBrief);
         rows.more();) {
      const auto origin = rows.get<std::string>();
      copy.put(month, origin, rows.get<std::uint64_t>());
    }
    for (std::size_t to = recorded[from]; to < shards.size() && !copy.bytes().empty(); ++to) {
      shards[to].unverified().insert("origins", copy.bytes());
    }
  }
}

}  // namespace

Server& Shard::server() {
  if (std::unique_lock lock(mutex_); !verified_) {
    if (std::chrono::steady_clock::now() < downUntil_) {
      throw UnavailableError(problem_);
    }
    lock.unlock();
    verify();
  }
  return server_;
}

void Shard::verify() {
  const auto began = std::chrono::steady_clock::now();
  try {
    meet();
    if (recordedCount() != count_) {
      throw UnavailableError(
          fmt::format("ClickHouse at {} does not hold its shard of {}: restart hotframed with "
                      "every shard up, and it creates what is missing",
                      server_.name(), server_.database()));
    }
    // A database of an earlier release lacks the tables and views that were added since.
    std::vector<std::string> views{literal(kBlocks), literal(kUnsent)};
    for (const auto& table : dataTables()) {
      views.push_back(literal(table.view));
    }
    if (server_.select(fmt::format(
                           "SELECT count() FROM system.tables WHERE database = {} AND name IN ({})",
                           literal(server_.database()), fmt::join(views, ", ")))
                .get<std::uint64_t>() < views.size() ||
        !showsOutcomes()) {
      createSchema();
    }
    std::unique_lock lock(mutex_);
    if (!syncs_) {
      lock.unlock();
      syncInserts();
      lock.lock();
    }
    verified_ = syncs_ = true;
  } catch (const std::exception& error) {
    const auto now = std::chrono::steady_clock::now();
    const std::lock_guard lock(mutex_);
    verified_ = false;
    identity_.clear();
    problem_ = error.what();
    downUntil_ = now - began >= kBrief / 3 ? now + 2 * kBrief : now;
    throw;
  }
}

// The locks and the tables are each server's own, so through a balancer data would count twice, or
// be missing from answers.
void Shard::meet() {
  constexpr int kLooks = 16;
  std::unique_lock lock(mutex_);
  const auto known = identity_;
  lock.unlock();
  if (!known.empty() && server_.identity() == known) {
    return;
  }
  server_.adapt();
  const auto identity = server_.identity();
  for (int look = 1; look < kLooks; ++look) {
    if (const auto other = server_.identity(); other != identity) {
      throw std::runtime_error(fmt::format(
          "{} leads to several ClickHouse servers, {} and {}: give the address of one, or list "
          "each in clickhouse_shards",
          server_.name(), printable(identity), printable(other)));
    }
  }
  if (!known.empty() && identity != known) {
    logWarning(
        fmt::format("ClickHouse at {} was {}, and is now {}", server_.name(), known, identity));
  }
  lock.lock();
  identity_ = identity;
  syncs_ = false;
}

// A host lets go of what is acknowledged, so that has to survive a loss of power. These are
// settings of the tables. One that the operator has set there is left alone.
void Shard::syncInserts() {
  std::vector<std::string> settings;
  for (auto rows = server_.select(
           "SELECT name FROM system.merge_tree_settings WHERE name IN "
           "('fsync_after_insert', 'fsync_part_directory', 'min_rows_to_fsync_after_merge')");
       rows.more();) {
    settings.push_back(rows.get<std::string>());
  }
  if (settings.empty()) {
    logWarning(fmt::format(
        "ClickHouse at {} is too old to sync inserts to its disk, so a loss of power there can "
        "lose the last seconds: upgrade it",
        server_.name()));
    return;
  }
  for (const auto& name : tableNames()) {
    const auto engine =
        server_
            .select(fmt::format(
                "SELECT any(engine_full) FROM system.tables WHERE database = {} AND name = {}",
                literal(server_.database()), literal(name)))
            .get<std::string>();
    auto missing = settings;
    std::erase_if(missing,
                  [&](const auto& each) { return engine.find(each) != std::string::npos; });
    if (!missing.empty()) {
      changeSchema(
          fmt::format("ALTER TABLE {} MODIFY SETTING {} = 1", name, fmt::join(missing, " = 1, ")));
    }
  }
}

void Shard::changeSchema(const std::string& statement) {
  if (!server_.executeLocked("schema", statement, kBrief, kBrief)) {
    throw UnavailableError(fmt::format("ClickHouse at {} is busy", server_.name()));
  }
}

std::uint32_t Shard::recordedCount() {
  std::uint32_t version = 0;
  std::uint32_t index = 0;
  std::uint32_t count = 0;
  try {
    server_.select("SELECT max(version), max(shard), max(shards) FROM layout")
        .read(version, index, count);
  } catch (const ServerError& error) {
    if (error.code != ServerError::kUnknownTable && error.code != ServerError::kUnknownDatabase) {
      throw;
    }
  }
  const auto what = fmt::format("the database {} at {}", server_.database(), server_.name());
  refuseNewer(what, version, kSchemaVersion);
  if (count > 0 && (index != index_ + 1 || count > count_)) {
    throw std::runtime_error(fmt::format(
        "{} is shard {} of {}, but this daemon takes it for shard {} of {}: give every daemon the "
        "same servers in the same order, and add new ones at the end",
        what, index, count, index_ + 1, count_));
  }
  return count;
}

bool Shard::showsOutcomes() {
  return server_
      .select(fmt::format(
          "SELECT 1 FROM system.columns WHERE database = {} AND table = {} AND name = 'outcome'",
          literal(server_.database()), literal(dataTables()[kRequests].view)))
      .more();
}

void Shard::createSchema() {
  // The user may have rights to this database alone, and none to create one.
  if (!server_
           .selectOutside("SELECT 1 FROM system.databases WHERE name = " +
                          literal(server_.database()))
           .more()) {
    server_.createDatabase();
  }
  if (!showsOutcomes()) {
    changeSchema("DROP TABLE IF EXISTS " + dataTables()[kRequests].view);
  }
  for (const auto& statement : schemaStatements(server_.database())) {
    changeSchema(statement);
  }
}

void Shard::record() {
  server_.execute(fmt::format("INSERT INTO layout SELECT {}, {} AS s, {} AS n", kSchemaVersion,
                              index_ + 1, count_));
}

std::deque<Shard> openShards(const Options& options) {
  auto location = parseLocation(options.url);
  const auto login = loadLogin(options);
  const auto servers = findServers(options, location, login);
  std::deque<Shard> shards;
  std::set<std::string> names;
  for (const auto& server : servers) {
    refusePlainHttp(options, server);
    if (!names.insert(server.text()).second) {
      throw std::runtime_error(fmt::format(
          "two shards are at {}: list each one's HTTP port in clickhouse_shards", server.text()));
    }
    location.server = server;
    shards.emplace_back(location, login, shards.size(), servers.size());
  }

  std::vector<std::uint32_t> recorded;
  std::exception_ptr down;
  for (auto& shard : shards) {
    try {
      shard.meet();
      recorded.push_back(shard.recordedCount());
    } catch (const UnavailableError&) {
      down = std::current_exception();
    }
  }
  const auto isDone = [&](std::uint32_t count) { return count == shards.size(); };
  if (!recorded.empty() && std::all_of(recorded.begin(), recorded.end(), isDone)) {
    return shards;
  }
  if (down) {
    std::rethrow_exception(down);
  }
  for (auto& shard : shards) {
    shard.createSchema();
  }
  shareSequences(shards, recorded);
  for (auto& shard : shards) {
    shard.record();
  }
  return shards;
}

}  // namespace hotframe::clickhouse
