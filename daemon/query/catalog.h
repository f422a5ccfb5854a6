// The table of the queries that the HTTP API serves, with the parameters that each takes.
#pragma once

#include "daemon/query/asked_source.h"

namespace hotframe {

struct StoredQuery {
  std::string_view name;
  std::vector<std::string_view> parameters;
  std::string (*answer)(const AskedSource& source, const Parameters& parameters);  // as JSON
};

const std::vector<StoredQuery>& storedQueries();

// The names, and those of a selector's parameters.
std::vector<std::string_view> selectorAnd(std::vector<std::string_view> names);

}  // namespace hotframe
