#include "daemon/clickhouse/filter.h"

#include <fmt/core.h>

#include "daemon/clickhouse/sql.h"

namespace hotframe::clickhouse {

Filter::Filter(const Selector& selector, const Plan& plan)
    : selector_(selector), rows_(rowsOf(plan)), days_(namesOf(plan)) {
  if (selector.service) {
    rows_ += " AND service = " + literal(*selector.service);
  }
  auto contexts = selector.route ? " AND route = " + literal(*selector.route) : "";
  for (const auto& [key, value] : selector.labels) {
    if (key == kHostLabel) {
      choosesHost_ = true;
      rows_ += " AND host = " + literal(value);
    } else {
      // A label that is not there is at 0, where an array has the empty string.
      contexts += fmt::format(" AND label_values[indexOf(label_keys, {})] = {}", literal(key),
                              literal(value));
    }
  }
  if (!contexts.empty()) {
    rows_ +=
        fmt::format(" AND context_id IN (SELECT id FROM contexts WHERE {}{})", days_, contexts);
  }
}

std::string Filter::andMeasure() const {
  return selector_.measure ? " AND measure = " + literal(*selector_.measure) : "";
}

std::string Filter::andState(std::string_view column) const {
  return selector_.state ? fmt::format(" AND toUInt8({}) = {}", column, indexOf(*selector_.state))
                         : "";
}

std::string Filter::fromStacks(const std::string& among) const {
  auto sql = fmt::format("FROM stacks WHERE {} AND id IN ({})", days_, among);
  const auto calls = [&](const Pattern& pattern) {
    return fmt::format(
        "arrayExists(f -> f IN (SELECT id FROM functions WHERE {} AND {}), function_ids)", days_,
        matches("name", pattern.text()));
  };
  if (selector_.focus) {
    sql += " AND " + calls(*selector_.focus);
  }
  if (selector_.ignore) {
    sql += " AND NOT " + calls(*selector_.ignore);
  }
  return sql;
}

}  // namespace hotframe::clickhouse
