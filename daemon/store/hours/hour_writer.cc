#include "daemon/store/hours/hour_writer.h"

#include <sqlite3.h>

#include "daemon/store/codec/packed_functions.h"
#include "daemon/store/codec/segment.h"

namespace hotframe {

HourWriter::HourWriter(const std::filesystem::path& path, Second hour)
    : database_(openForWriting(path, hourSchema(hour))),
      reader_(database_),
      insertBlock_(database_, "INSERT INTO blocks VALUES (NULL, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      insertContent_(database_, "INSERT INTO contents VALUES (?, ?)"),
      hour_(hour) {
  Dictionary saved;
  reader_.addContexts(saved);
  // So that a large application's names are not in memory three times.
  PackedFunctions functions;
  reader_.addCodeNames(saved, &functions);
  for (Function function; savedFunctions_ < functions.size(); ++savedFunctions_) {
    functions.read(FunctionId{savedFunctions_}, function);
    requireSound(names_.intern(function) == FunctionId{savedFunctions_}, "a name is there twice");
  }
  const auto adopt = [&]<typename Id, typename Entry>(const Table<Id, Entry>& table) {
    for (std::uint32_t i = 1; i < table.size(); ++i) {
      requireSound(names_.intern(table[Id{i}]) == Id{i}, "a name is there twice");
    }
    return table.size();
  };
  savedOpcodes_ = adopt(saved.opcodes);
  savedContexts_ = adopt(saved.contexts);
}

// Without a log the hour is one file, which can be read on a full disk. While somebody reads it
// this fails, and the log stays until the last of them is done.
HourWriter::~HourWriter() {
  sqlite3_busy_timeout(database_.getHandle(), 0);
  database_.tryExec("PRAGMA journal_mode = DELETE");
}

std::int64_t HourWriter::insert(const Block& block, const std::string& content, Second now) {
  insertBlock_
      .with(indexOf(block.kind), block.resolution.count(), block.start, block.period.first,
            block.period.last, now, block.service, block.host, block.user, block.measure)
      .exec();
  const auto id = database_.getLastInsertRowid();
  insertContent_.with(id, content).exec();
  return id;
}

void HourWriter::saveNames(bool whole) {
  const auto& names = names_.dictionary();
  if (whole) {
    write("DELETE FROM names");
    savedFunctions_ = savedOpcodes_ = savedContexts_ = 1;
  }
  const auto save = [&](int part, const std::string& blob) {
    write("INSERT INTO names VALUES (NULL, ?, ?)", part, blob);
  };
  if (savedFunctions_ < names.functions.size() || savedOpcodes_ < names.opcodes.size()) {
    save(kCodeNames, encodeCodeNames(names, std::exchange(savedFunctions_, names.functions.size()),
                                     std::exchange(savedOpcodes_, names.opcodes.size())));
  }
  if (savedContexts_ < names.contexts.size()) {
    save(kContextNames,
         encodeContexts(names, std::exchange(savedContexts_, names.contexts.size())));
  }
}

void HourWriter::coarsen(const Schedule& schedule) {
  WriteTransaction transaction(database_);
  const auto was = reader_.state();
  const auto end = hour_ + kHour;
  // Data that came late keeps its seconds for a moment too.
  const Second needed(
      std::chrono::seconds(scalar(database_,
                                  "SELECT coalesce(min(start), ?) FROM blocks WHERE resolution = 1 "
                                  "AND (parent = 0 OR stored > ?)",
                                  end, schedule.now - schedule.hourPatience())));
  const auto secondsFrom =
      std::max(was.secondsFrom,
               std::min(needed, minuteOf(secondOf(schedule.now - schedule.retention.seconds))));
  const bool minutesGo =
      secondsFrom == end && end <= schedule.now - schedule.retention.minutes &&
      scalar(database_, "SELECT 1 FROM blocks WHERE parent = 0 AND resolution < 3600") == 0;
  const auto minutesFrom = minutesGo ? end : was.minutesFrom;
  if (secondsFrom != was.secondsFrom || minutesFrom != was.minutesFrom) {
    write("UPDATE state SET seconds_from = ?, minutes_from = ?", secondsFrom, minutesFrom);
  }
  remove("resolution = 1 AND start < ? AND parent <> 0", secondsFrom);
  remove("resolution = 60 AND start < ? AND parent <> 0", minutesFrom);
  const bool digestsGo =
      end + kHour <= schedule.now &&
      database_.exec(std::string("DELETE FROM digests WHERE id IN (") + kBulkyDigests + ")") > 0;
  transaction.commit();
  if (digestsGo || (secondsFrom == end && was.secondsFrom != end) ||
      minutesFrom != was.minutesFrom) {
    pack();
  }
}

// Displaced requests and dropped seconds leave pages half empty. That is a tenth of a small file.
// It may fail for want of room, which changes nothing.
void HourWriter::pack() {
  constexpr std::uint64_t kLargestPacked = std::uint64_t{64} << 20;
  if (usedBytes(database_) <= kLargestPacked) {
    database_.tryExec("VACUUM");
  }
}

void HourWriter::dropMinutesBefore(Second horizon) {
  keepMinutesFrom(Second(std::chrono::seconds(scalar(
      database_,
      "SELECT coalesce(min(start), ?) FROM blocks WHERE resolution < 3600 AND last_second >= ?",
      hour_ + kHour, horizon))));
}

void HourWriter::dropFirstMinute() {
  const Second first(std::chrono::seconds(
      scalar(database_, "SELECT coalesce(min(start), ?) FROM blocks WHERE resolution < 3600",
             hour_ + kHour)));
  keepMinutesFrom(first + kMinute);
}

// The hour's own blocks hold the dropped minutes too, so they go first.
void HourWriter::keepMinutesFrom(Second minute) {
  if (scalar(database_, "SELECT 1 FROM blocks WHERE first_second < ?", minute) == 0) {
    return;
  }
  WriteTransaction transaction(database_);
  write("UPDATE state SET trimmed = 1");
  remove("resolution = 3600");
  write("UPDATE blocks SET parent = 0 WHERE resolution = 60 AND parent <> 0");
  remove("resolution IN (1, 60) AND start < ?", minute);
  write("DELETE FROM losses WHERE minute < ?", minute);
  write("DELETE FROM requests WHERE end_second < ?", minute);
  transaction.commit();
}

}  // namespace hotframe
