// One ClickHouse server's HTTP interface. Any thread may call it, and several at once.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "daemon/clickhouse/options.h"
#include "daemon/clickhouse/row_binary.h"
#include "daemon/net/client.h"

namespace hotframe::clickhouse {

// The server answered, and refused. Where it does not answer, the error is an UnavailableError.
struct ServerError : std::runtime_error {
  // ClickHouse's numbers.
  static constexpr int kUnknownTable = 60;
  static constexpr int kUnknownDatabase = 81;
  static constexpr int kTimeout = 159;
  static constexpr int kSameIdRunning = 216;
  static constexpr int kMemoryLimit = 241;
  static constexpr int kTooLargeToDrop = 359;

  ServerError(const std::string& message, int number) : runtime_error(message), code(number) {}

  int code;
};

using Timeout = std::chrono::milliseconds;

// For statements that read or write little.
inline constexpr Timeout kBrief = std::chrono::seconds(10);

class Server {
 public:
  Server(Location location, Login login)
      : location_(std::move(location)), login_(std::move(login)) {}

  std::string name() const { return location_.server.text(); }
  const std::string& database() const { return location_.database; }

  // Finds which of the settings that have to be pinned this release has, since an older one refuses
  // those that it lacks. Throws for ClickHouse Cloud.
  void adapt();
  // Tells it from other servers and releases. It asks on a new connection.
  std::string identity();

  RowReader select(const std::string& sql, Timeout timeout = kBrief);
  // It may take any time, and is ended on the server too once `isAwaited`, if there is one, says
  // no.
  RowReader selectWhile(const std::string& sql, const std::function<bool()>& isAwaited);
  // As `select`, for a database that may not exist yet.
  RowReader selectOutside(const std::string& sql);
  void createDatabase();

  // These are never sent twice. One that throws may still have run, or run later.
  void execute(const std::string& sql);
  void insert(std::string_view table, std::string rows);
  // The server runs one statement at a time under each lock, which is the statement's query_id.
  // Returns false, having done nothing, if the lock stayed taken for the time to `wait`. A
  // statement that may take longer than kBrief is given up as soon as the server is found not to
  // run it.
  bool executeLocked(std::string_view lock, const std::string& sql, Timeout wait, Timeout timeout);

  void setLogin(Login login);
  // Makes every running and later call fail.
  void cancel();
  bool isCancelled() const { return cancelled_; }

 private:
  struct Call;
  struct Connection {
    std::unique_ptr<HttpClient> client;
    int login = 0;
  };

  std::string send(Call call);
  HttpResponse exchange(const HttpRequest& request, const Call& call);
  HttpResponse sendWatched(HttpClient& client, const HttpRequest& request, const Call& call);
  void kill(const std::string& id);
  bool isRunning(const std::string& id);

  const Location location_;
  std::mutex mutex_;
  Login login_;
  int logins_ = 0;
  std::string pinned_;
  std::atomic<bool> hasUuid_ = false;
  std::atomic<bool> cancelled_ = false;
  std::list<Connection> idle_;
  std::list<Connection> busy_;
};

}  // namespace hotframe::clickhouse
