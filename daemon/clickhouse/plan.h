// Which commits a question reads: the coarsest that its range and step do not cut through, so that
// every record is in exactly one.
#pragma once

#include "daemon/clickhouse/commit.h"

namespace hotframe::clickhouse {

// The rows of these commits, all of one level, whose times are in this range.
struct Reading {
  Second since;
  Second until;
  std::vector<Commit> commits;
};

using Plan = std::vector<Reading>;

// Commits that hold everything once. They are of the wanted level, or finer where that has not been
// made yet, or coarser where it has been dropped.
std::vector<Commit> coverOf(const std::vector<Commit>& commits, Level wanted);

// A step of zero keeps no times apart.
Plan planSums(const std::vector<Commit>& commits, Second since, Second until,
              std::chrono::seconds step);
// Kept requests have their own time at every level.
// With `recentToo` it also has the seconds that were rolled up, and so has some requests twice.
Plan planRequests(const std::vector<Commit>& commits, Second since, Second until, bool recentToo);

// SQL conditions: on a data table, and on a table of names for all that those rows refer to.
std::string rowsOf(const Plan& plan);
std::string namesOf(const Plan& plan);
// For all rows of its commits, whatever their times.
std::string commitsOf(const Reading& reading);

}  // namespace hotframe::clickhouse
