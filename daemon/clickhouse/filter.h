// A selector as SQL conditions.
#pragma once

#include "daemon/clickhouse/plan.h"
#include "daemon/profile/absence.h"
#include "daemon/store/selector.h"

namespace hotframe::clickhouse {

class Filter {
 public:
  // The plan has at least one reading.
  Filter(const Selector& selector, const Plan& plan);

  // Only the tables with a host can answer then.
  bool choosesHost() const { return choosesHost_; }
  bool choosesStacks() const { return selector_.choosesStacks(); }

  bool choosesTime() const { return selector_.matches(Measure{}); }
  bool choosesOtherMeasures() const { return !selector_.measure || !choosesTime(); }
  bool choosesAbsences() const { return selector_.measure == absenceMeasure().name; }
  // " AND" and a condition on a table of other measures, or nothing.
  std::string andMeasure() const;

  // On a data table: the time, service, route and labels.
  const std::string& rows() const { return rows_; }
  // On a table of names.
  const std::string& days() const { return days_; }
  // " AND" and a condition on the column with a thread state, or nothing.
  std::string andState(std::string_view column) const;
  // "FROM stacks WHERE" for those among the subquery's that focus and ignore leave.
  std::string fromStacks(const std::string& among, const Select& select) const;

 private:
  const Selector& selector_;
  std::string rows_;
  std::string days_;
  bool choosesHost_ = false;
};

}  // namespace hotframe::clickhouse
