// Moves segments from the journal into the hours, rolls those up, and enforces the retention. It
// takes the journal's lock only for short writes, so ingest does not wait for it. One thread at a
// time.
#pragma once

#include "daemon/store/hours/holdings.h"
#include "daemon/store/hours/hour_writer.h"
#include "daemon/store/journal/journal.h"
#include "daemon/store/sqlite/recent_requests.h"

namespace hotframe {

class Maintenance {
 public:
  Maintenance(Journal& journal, HourFolder& folder, RecentRequests& recent, std::string ownHost)
      : journal_(journal), folder_(folder), recent_(recent), ownHost_(std::move(ownHost)) {}

  // By how many bytes segments that wait to be folded may take the store over its size.
  static std::uint64_t graceOf(const Retention& retention);

  // Does a bounded amount of each kind of work, and says whether there may be more. If one kind
  // fails, the others are done before it throws.
  bool step(const Schedule& schedule);
  std::uint64_t compactions() const { return compactions_; }

 private:
  bool fold(const Schedule& schedule);
  bool compact(const Schedule& schedule);
  bool dropExpired(const Schedule& schedule);
  bool dropForSize(const Schedule& schedule);
  bool tidy(const Schedule& schedule);

  void change(Second hour, Second now, const std::function<void(HourWriter&)>& edit);
  void drop(Second hour);

  struct Open {
    std::unique_ptr<HourWriter> writer;
    Second used;
  };

  Journal& journal_;
  HourFolder& folder_;
  RecentRequests& recent_;
  std::string ownHost_;
  Holdings holdings_{folder_};
  std::map<Second, Open> open_;
  // When each hour was last found to have nothing to compact.
  std::map<Second, Second> rested_;
  Second tidied_;
  Second compacted_;
  // Whether the last fold worked, and whether it left more.
  bool folds_ = false;
  bool behind_ = false;
  std::atomic<std::uint64_t> compactions_ = 0;
};

}  // namespace hotframe
