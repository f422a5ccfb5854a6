#include "daemon/clickhouse/server.h"

#include <fmt/core.h>

#include <charconv>
#include <condition_variable>
#include <map>
#include <random>
#include <thread>

#include "daemon/clickhouse/sql.h"
#include "daemon/net/target.h"
#include "daemon/net/unavailable.h"
#include "daemon/store/codec/segment.h"
#include "daemon/text/escape.h"
#include "proto/cut_text.h"

namespace hotframe::clickhouse {
namespace {

// Held back until its end, an answer cannot begin as a success and break off. Large sums spill to
// the server's disk. A second statement with the same query_id must be refused, not preferred.
constexpr const char* kSettings =
    "/?wait_end_of_query=1&buffer_size=16777216&max_query_size=67108864"
    "&max_ast_elements=1000000&max_expanded_ast_elements=5000000&replace_running_query=0"
    "&max_bytes_before_external_group_by=1000000000&max_bytes_before_external_sort=1000000000";

// An insert must be stored when it is answered, and a read must see it. The limit on drops guards
// against mistakes by hand, and would stop retention.
const std::map<std::string, int> kPinnedSettings{{"async_insert", 0},
                                                 {"wait_for_async_insert", 1},
                                                 {"use_query_cache", 0},
                                                 {"max_partition_size_to_drop", 0}};

// A statement is given up once this many looks in a row have not found it running.
constexpr int kMostMisses = 3;

// The server's own limit on time comes earlier than ours, and says more.
Timeout oursFor(Timeout servers) {
  return servers == kNoTimeout ? servers : servers + std::chrono::seconds(2);
}

ServerError errorIn(const HttpResponse& response, const std::string& server) {
  constexpr std::string_view kMark = "Code: ";
  std::string_view text = response.body;
  int code = 0;
  if (text.starts_with(kMark)) {
    std::from_chars(text.data() + kMark.size(), text.data() + text.size(), code);
    constexpr std::string_view kBefore = "DB::Exception: ";
    const auto at = text.find(kBefore);
    text.remove_prefix(at == std::string_view::npos ? 0 : at + kBefore.size());
  }
  text = cutText(text, std::min({text.find(", e.what()"), text.find('\n'), std::size_t{400}}));
  const bool denied = response.status == 401 || response.status == 403;
  return {fmt::format("ClickHouse at {} answers {}: {}{}", server,
                      code == 0 ? fmt::format("with HTTP status {}", response.status)
                                : fmt::format("with error {}", code),
                      printable(text), denied ? " (see clickhouse_credentials_file)" : ""),
          code};
}

}  // namespace

struct Server::Call {
  std::string body;
  Timeout timeout = kBrief;
  bool repeatable = false;
  bool inDatabase = true;
  std::string parameters;
  std::string id;
  bool pinned = true;
  std::function<bool()> isAwaited;
};

void Server::adapt() {
  std::string names = "'cloud_mode'";
  for (const auto& [setting, value] : kPinnedSettings) {
    names += ", " + literal(setting);
  }
  std::string pinned;
  for (auto rows =
           RowReader(send({.body = "SELECT name, value FROM system.settings WHERE name IN (" +
                                   names + ") FORMAT RowBinary",
           .inDatabase = false,
           .pinned = false}));
       rows.more();) {
    std::string setting;
    std::string value;
    rows.read(setting, value);
    if (const auto wanted = kPinnedSettings.find(setting); wanted != kPinnedSettings.end()) {
      pinned += fmt::format("&{}={}", setting, wanted->second);
    } else if (value != "0") {
      throw std::runtime_error(fmt::format(
          "{} is ClickHouse Cloud, which is several servers behind one address: commits need a "
          "single server for each shard",
          name()));
    }
  }
  std::unique_lock lock(mutex_);
  pinned_ = std::move(pinned);
  lock.unlock();
  hasUuid_ = selectOutside("SELECT 1 FROM system.functions WHERE name = 'serverUUID'").more();
}

std::string Server::identity() {
  return RowReader(send({.body = fmt::format(
                             "SELECT concat(hostName(), ' (', version(), ', ', {}, ')') "
                             "FROM system.databases WHERE name = 'system' FORMAT RowBinary",
                             hasUuid_ ? "toString(serverUUID())" : "metadata_path"),
                         .inDatabase = false}))
      .get<std::string>();
}

RowReader Server::select(const std::string& sql, Timeout timeout) {
  return RowReader(send({sql + " FORMAT RowBinary", timeout, true}));
}

RowReader Server::selectWhile(const std::string& sql, const std::function<bool()>& isAwaited) {
  constexpr std::chrono::seconds kBetweenLooks{15};
  const auto id = "hotframe-" + newStoreId();
  auto lastLook = std::chrono::steady_clock::now();
  int misses = 0;
  bool isLeft = false;
  const auto goesOn = [&] {
    if (std::chrono::steady_clock::now() >= lastLook + kBetweenLooks) {
      misses = isRunning(id) ? 0 : misses + 1;
      lastLook = std::chrono::steady_clock::now();
    }
    isLeft = isAwaited && !isAwaited();
    return !isLeft && misses < kMostMisses;
  };
  try {
    return RowReader(send({.body = sql + " FORMAT RowBinary",
                           .timeout = kNoTimeout,
                           .repeatable = true,
                           .parameters = "&query_id=" + id,
                           .isAwaited = goesOn}));
  } catch (const UnavailableError&) {
    if (isLeft) {
      kill(id);
    } else if (misses == kMostMisses) {
      throw UnavailableError(fmt::format(
          "ClickHouse at {} neither runs a query any more nor has answered it", name()));
    }
    throw;
  }
}

RowReader Server::selectOutside(const std::string& sql) {
  return RowReader(send({sql + " FORMAT RowBinary", kBrief, true, false}));
}

void Server::createDatabase() {
  send(
      {.body = fmt::format("CREATE DATABASE IF NOT EXISTS `{}`", database()), .inDatabase = false});
}

void Server::execute(const std::string& sql) { send({sql}); }

void Server::insert(std::string_view table, std::string rows) {
  const auto statement = fmt::format("INSERT INTO {} FORMAT RowBinary", table);
  send({.body = std::move(rows),
        .timeout = 3 * kBrief,
        .parameters = "&query=" + percentEncode(statement)});
}

bool Server::executeLocked(std::string_view lock, const std::string& sql, Timeout wait,
                           Timeout timeout) {
  const auto id = fmt::format("hotframe-{}-{}", database(), lock);
  for (const auto end = std::chrono::steady_clock::now() + wait;;) {
    try {
      send({.body = sql, .timeout = timeout, .parameters = "&query_id=" + id, .id = id});
      return true;
    } catch (const ServerError& error) {
      if (error.code != ServerError::kSameIdRunning) {
        throw;
      }
    }
    if (std::chrono::steady_clock::now() >= end) {
      return false;
    }
    std::this_thread::sleep_for(Timeout(5 + std::random_device()() % 30));
  }
}

std::string Server::send(Call call) {
  const auto limit = std::chrono::ceil<std::chrono::seconds>(call.timeout);
  if (const std::lock_guard lock(mutex_); call.pinned) {
    call.parameters += pinned_;
  }
  HttpRequest request{
      "POST",
      fmt::format("{}&max_execution_time={}{}{}", kSettings, limit.count(),
                  call.inDatabase ? "&database=" + database() : "", call.parameters),
      {{"Content-Type", "application/octet-stream"}},
      std::move(call.body)};
  request.isAwaited = call.isAwaited;
  auto response = exchange(request, call);
  if (response.status != 200) {
    throw errorIn(response, name());
  }
  return std::move(response.body);
}

HttpResponse Server::exchange(const HttpRequest& request, const Call& call) {
  std::unique_lock lock(mutex_);
  if (cancelled_) {
    throw UnavailableError("the daemon is stopping: ask again when it is back");
  }
  idle_.remove_if([&](const Connection& connection) { return connection.login != logins_; });
  if (idle_.empty()) {
    const auto url = (location_.tls ? "https://" : "http://") + name();
    idle_.push_back(
        {std::make_unique<HttpClient>(ClientOptions{url, login_.caFile, login_.headers}), logins_});
  }
  const auto connection = idle_.begin();
  busy_.splice(busy_.begin(), idle_, connection);
  lock.unlock();
  try {
    if (!call.repeatable) {
      connection->client->disconnect();
    }
    const bool watched = !call.id.empty() && call.timeout > kBrief;
    auto response = watched ? sendWatched(*connection->client, request, call)
                            : connection->client->send(request, oursFor(call.timeout));
    lock.lock();
    if (watched) {
      busy_.erase(connection);  // It may have been cancelled at the last moment.
    } else {
      idle_.splice(idle_.begin(), busy_, connection);
    }
    return response;
  } catch (const std::exception& error) {
    lock.lock();
    busy_.erase(connection);
    throw UnavailableError(std::string("ClickHouse cannot be reached: ") + error.what());
  }
}

// A silent connection tells nothing: the answer may have been lost on its way, or the server may
// hang. So other connections ask whether the statement still runs.
HttpResponse Server::sendWatched(HttpClient& client, const HttpRequest& request, const Call& call) {
  constexpr std::chrono::seconds kBetweenLooks{2};
  std::atomic<int> misses = 0;
  const std::jthread watcher([&](const std::stop_token& stop) {
    std::mutex mutex;
    for (std::unique_lock lock(mutex); misses < kMostMisses;) {
      std::condition_variable_any().wait_for(lock, stop, kBetweenLooks, [] { return false; });
      if (stop.stop_requested()) {
        return;
      }
      misses = isRunning(call.id) ? 0 : misses + 1;
    }
    client.cancel();
  });
  const auto deadline = std::chrono::steady_clock::now() + call.timeout;
  try {
    return client.send(request, oursFor(call.timeout));
  } catch (const std::exception&) {
    if (misses == kMostMisses) {
      throw std::runtime_error(name() + " neither runs a statement any more nor has answered it");
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      // It holds a lock that every daemon needs.
      kill(call.id);
    }
    throw;
  }
}

void Server::kill(const std::string& id) {
  execute(fmt::format("KILL QUERY WHERE query_id = {} ASYNC", literal(id)));
}

bool Server::isRunning(const std::string& id) {
  try {
    return selectOutside("SELECT 1 FROM system.processes WHERE query_id = " + literal(id)).more();
  } catch (const ServerError&) {
    return true;  // It is there, and will not say.
  } catch (const std::exception&) {
    return false;
  }
}

void Server::setLogin(Login login) {
  const std::lock_guard lock(mutex_);
  login_ = std::move(login);
  ++logins_;
}

void Server::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  for (const auto& connection : busy_) {
    connection.client->cancel();
  }
}

}  // namespace hotframe::clickhouse
