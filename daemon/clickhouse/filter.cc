#include "daemon/clickhouse/filter.h"

#include <fmt/format.h>

#include "daemon/clickhouse/sql.h"
#include "daemon/profile/method.h"
#include "daemon/profile/packages.h"

namespace hotframe::clickhouse {
namespace {

// A label that is not there is at 0, where an array has the empty string.
std::string hasLabel(std::string_view key, std::string_view value) {
  return fmt::format("label_values[indexOf(label_keys, {})] = {}", literal(key), literal(value));
}

// As Selector::matchesRoute.
std::string isOnRoute(const std::string& route) {
  const auto [method, rest] = splitMethod(route);
  return fmt::format("(route = {} OR route = {} AND {})", literal(route), literal(rest),
                     hasLabel(kMethodLabel, method));
}

// As Pattern::matches. Only the daemon can tell a file's package.
std::string isMatchedBy(const Pattern& pattern, const std::string& days, const Select& select) {
  if (const auto& one = pattern.oneFunction()) {
    return fmt::format("(name = {} AND file = {}{})", literal(one->name), literal(one->file),
                       one->firstLine ? fmt::format(" AND first_line = {}", *one->firstLine) : "");
  }
  const auto ofProgram =
      fmt::format("kind IN ({}, {})", indexOf(FunctionKind::kUser), indexOf(FunctionKind::kScript));
  const auto byFile = fmt::format("file != '' AND {}", matches("file", pattern.regex()));
  std::vector<std::string> files;
  for (auto rows =
           select(fmt::format("SELECT DISTINCT file FROM functions WHERE {} AND {} AND NOT ({})",
                              days, ofProgram, byFile));
       rows.more();) {
    const Function function{.file = rows.get<std::string>()};
    if (pattern.matches(packageOf(function))) {
      files.push_back(literal(function.file));
    }
  }
  return fmt::format(
      "({} OR {}{})", matches("name", pattern.regex()), byFile,
      files.empty() ? ""
                    : fmt::format(" OR {} AND file IN ({})", ofProgram, fmt::join(files, ",")));
}

}  // namespace

Filter::Filter(const Selector& selector, const Plan& plan)
    : selector_(selector), rows_(rowsOf(plan)), days_(namesOf(plan)) {
  if (selector.service) {
    rows_ += " AND service = " + literal(*selector.service);
  }
  auto contexts = selector.route ? " AND " + isOnRoute(*selector.route) : "";
  for (const auto& [key, value] : selector.labels) {
    if (key == kHostLabel) {
      choosesHost_ = true;
      rows_ += " AND host = " + literal(value);
    } else {
      contexts += " AND " + hasLabel(key, value);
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

std::string Filter::fromStacks(const std::string& among, const Select& select) const {
  auto sql = fmt::format("FROM stacks WHERE {} AND id IN ({})", days_, among);
  const auto calls = [&](const Pattern& pattern) {
    return fmt::format(
        "arrayExists(f -> f IN (SELECT id FROM functions WHERE {} AND {}), function_ids)", days_,
        isMatchedBy(pattern, days_, select));
  };
  for (const auto& pattern : selector_.focus) {
    sql += " AND " + calls(pattern);
  }
  for (const auto& pattern : selector_.ignore) {
    sql += " AND NOT " + calls(pattern);
  }
  return sql;
}

}  // namespace hotframe::clickhouse
