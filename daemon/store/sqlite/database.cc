#include "daemon/store/sqlite/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "daemon/os/log.h"
#include "daemon/store/codec/segment.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

constexpr int kBusyTimeoutMs = 5000;

std::int64_t checkedVersion(const SQLite::Database& database, std::size_t latest) {
  const auto version = scalar(database, "PRAGMA user_version");
  refuseNewer("the store's file " + quote(database.getFilename()), version, latest);
  return version;
}

void removeLogs(const std::filesystem::path& path) {
  for (const auto* suffix : {"-wal", "-shm", "-journal"}) {
    std::filesystem::remove(path.string() + suffix);
  }
}

SQLite::Database beginReading(const std::filesystem::path& path, int latestVersion,
                              const char* locking) {
  // Not read-only, since it may be the first to open the file after a crash.
  SQLite::Database database(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX,
                            kBusyTimeoutMs);
  database.exec(fmt::format(
      "PRAGMA locking_mode = {}; PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; BEGIN",
      locking));
  checkedVersion(database, latestVersion);
  return database;
}

}  // namespace

void keepDatabasesToThisProcess() { sqlite3_vfs_register(sqlite3_vfs_find("unix-excl"), 1); }

SQLite::Database openSnapshot(const std::filesystem::path& path, int latestVersion) {
  try {
    return beginReading(path, latestVersion, "NORMAL");
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() != SQLITE_IOERR && error.getErrorCode() != SQLITE_FULL) {
      throw;
    }
    // A full disk has no room for the index of a log. A connection that is alone keeps it in
    // memory.
    return beginReading(path, latestVersion, "EXCLUSIVE");
  }
}

SQLite::Database openForWriting(const std::filesystem::path& path,
                                const std::vector<std::string>& schema) {
  SQLite::Database database(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                            kBusyTimeoutMs);
  const std::size_t version = checkedVersion(database, schema.size());
  if (version == 0) {
    database.exec("PRAGMA auto_vacuum = FULL");
  }
  database.exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
      "PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = FAST");
  if (version < schema.size()) {
    WriteTransaction transaction(database);
    for (auto step = version; step < schema.size(); ++step) {
      database.exec(fmt::format("{} PRAGMA user_version = {}", schema[step], step + 1));
    }
    transaction.commit();
  }
  return database;
}

std::uint64_t usedBytes(const SQLite::Database& database) {
  return scalar(database, "PRAGMA page_count") * scalar(database, "PRAGMA page_size");
}

bool meansDamage(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const SQLite::Exception*>(&error)) {
    // Our statements are sound, so a plain error or a broken constraint means that a table is not.
    const auto code = failure->getErrorCode() & 0xff;
    return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
           code == SQLITE_CONSTRAINT;
  }
  return dynamic_cast<const DamagedError*>(&error) != nullptr;
}

void setAside(const std::filesystem::path& path, std::string_view reason) {
  const auto aside = path.string() + std::string(kSetAsideSuffix);
  std::filesystem::rename(path, aside);
  removeLogs(path);
  logWarning(fmt::format("a file of the store is damaged ({}): it was set aside as {}", reason,
                         quote(aside)));
}

void removeDatabase(const std::filesystem::path& path) {
  std::filesystem::remove(path);
  removeLogs(path);
}

}  // namespace hotframe
