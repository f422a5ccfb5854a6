// What the store's SQLite files have in common: statements in the model's types, sizes, and what
// is done about damage.
#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/Transaction.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "daemon/profile/units.h"

namespace hotframe {

// The latest versions of the two kinds of file. Each file has its own as its user_version.
inline constexpr int kJournalVersion = 2;
inline constexpr int kHourVersion = 3;
inline constexpr std::string_view kSetAsideSuffix = ".damaged";

// A statement with values bound to its placeholders, in order. Text is bound as a BLOB.
class Sql : public SQLite::Statement {
 public:
  Sql(const SQLite::Database& database, const std::string& text, const auto&... values)
      : Statement(database, text) {
    with(values...);
  }

  // Makes it ready to run again.
  Sql& with(const auto&... values) {
    tryReset();
    [[maybe_unused]] int index = 0;
    (put(++index, values), ...);
    return *this;
  }

  std::int64_t number(int column) const { return getColumn(column).getInt64(); }
  Second second(int column) const { return Second(std::chrono::seconds(number(column))); }
  Time time(int column) const { return Time(Duration(number(column))); }
  std::string bytes(int column) const { return getColumn(column).getString(); }

 private:
  void put(int index, const std::string& bytes) {
    bind(index, bytes.data(), static_cast<int>(bytes.size()));
  }
  void put(int index, std::integral auto value) { bind(index, static_cast<std::int64_t>(value)); }
  void put(int index, Duration duration) { put(index, duration.count()); }
  void put(int index, Second time) { put(index, time.time_since_epoch().count()); }
  void put(int index, Time time) { put(index, time.time_since_epoch()); }
  template <typename T>
  void put(int index, const std::optional<T>& value) {
    if (value) {
      put(index, *value);
    } else {
      bind(index);
    }
  }
};

// Takes the write lock at its start. A reader that meets a commit holds that lock for a moment, and
// SQLite waits for it only in a transaction that has read nothing yet.
class WriteTransaction : public SQLite::Transaction {
 public:
  explicit WriteTransaction(SQLite::Database& database)
      : Transaction(database, SQLite::TransactionBehavior::IMMEDIATE) {}
};

// The first column of the first row, or 0.
std::int64_t scalar(const SQLite::Database& database, const char* text, const auto&... values) {
  Sql query(database, text, values...);
  return query.executeStep() ? query.number(0) : 0;
}

// From now on this process locks each file that it opens against all others, and keeps the index of
// its log in its own memory. A mapped file, as is usual, is not safe on a network's file system.
void keepDatabasesToThisProcess();

// A connection that sees one state of the file for as long as it lives, and holds up no writer
// that is in WAL mode.
SQLite::Database openSnapshot(const std::filesystem::path& path, int latestVersion);

// Each step of the schema leads to the next version, from none to the latest, and the file takes
// those that it lacks. Every commit is on the disk when it returns.
SQLite::Database openForWriting(const std::filesystem::path& path,
                                const std::vector<std::string>& schema);

std::uint64_t usedBytes(const SQLite::Database& database);

// Whether the failure is the file's, and not that of the disk or of a lock.
bool meansDamage(const std::exception& error);

// Renames the file, in place of one that was set aside before, and removes its log.
void setAside(const std::filesystem::path& path, std::string_view reason);
void removeDatabase(const std::filesystem::path& path);

}  // namespace hotframe
