// Changes one hour's file, each change in one transaction. After a failure it must be discarded,
// since its names may be ahead of the file's.
#pragma once

#include "daemon/profile/interner.h"
#include "daemon/store/codec/stack_block.h"
#include "daemon/store/hours/hour_file.h"
#include "daemon/store/hours/owners.h"
#include "daemon/store/retention.h"

namespace hotframe {

// The records of one segment that fall into the hour. Without a dictionary the segment is damaged.
struct HourShare {
  std::int64_t position = 0;
  const Dictionary* dictionary = nullptr;
  // The memory that the whole segment takes.
  std::size_t bytes = 0;
  Records records;
};

// When compaction is due.
struct Schedule {
  Second now;
  Retention retention;
  // How long a minute has to be over and left alone before it is rolled up.
  std::chrono::seconds patience{};

  std::chrono::seconds hourPatience() const { return 6 * patience; }
};

class HourWriter {
 public:
  // Creates the file if need be.
  HourWriter(const std::filesystem::path& path, Second hour);
  ~HourWriter();

  HourOverview overview() const { return reader_.overview(); }

  // Leaves out the shares that the file has already.
  void fold(std::vector<HourShare> shares, const Sharing& sharing, Second now);
  // Rolls up what is due, for about half a second at most. Returns how many blocks it made.
  std::size_t rollUp(const Schedule& schedule);
  // Drops the seconds and the minutes that have had their time.
  void coarsen(const Schedule& schedule);
  // Drops the minutes whose data ends before `horizon`, or else the first one. It must have
  // minutes.
  void dropMinutesBefore(Second horizon);
  void dropFirstMinute();
  // Leaves of all the user's data only its time and its requests, as losses.
  void evict(const std::string& user, Second now);

 private:
  friend class HourFold;

  void write(const char* text, const auto&... values) { Sql(database_, text, values...).exec(); }
  std::int64_t insert(const Block& block, const std::string& content, Second now);
  void remove(const char* condition, const auto&... values) {
    const auto blocks = std::string("FROM blocks WHERE ") + condition;
    write(("DELETE FROM contents WHERE id IN (SELECT id " + blocks + ")").c_str(), values...);
    write(("DELETE " + blocks).c_str(), values...);
  }
  void saveNames(bool whole);
  void rollUp(const std::vector<Block>& children, Second now);
  void rollUpAlone(const Block& minute, const std::string& content, Second now);
  void pack();
  void keepMinutesFrom(Second minute);
  void foldAsNobodys(const Profile& profile, Second now);
  UsedNames usedNames();
  void dropUnusedNames();

  SQLite::Database database_;
  HourReader reader_;
  Sql insertBlock_;
  Sql insertContent_;
  Second hour_;
  Interner names_;
  std::uint32_t savedFunctions_ = 1;
  std::uint32_t savedOpcodes_ = 1;
  std::uint32_t savedContexts_ = 1;
};

}  // namespace hotframe
