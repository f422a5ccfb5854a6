#include "daemon/query/catalog.h"

#include "daemon/query/diff/diff.h"
#include "daemon/query/exports/export.h"
#include "daemon/query/findings/findings.h"
#include "daemon/query/queries.h"
#include "daemon/query/views/views.h"

namespace hotframe {
namespace {

template <auto kQuery>
std::string asJson(const AskedSource& source, const Parameters& parameters) {
  auto answer = kQuery(source, parameters);
  source.qualify(answer);
  return toJson(std::move(answer));
}

std::string flameDiffAsJson(const AskedSource& source, const Parameters& parameters) {
  return toJson(flameDiff(source, parameters));
}

}  // namespace

std::vector<std::string_view> selectorAnd(std::vector<std::string_view> names) {
  names.insert(names.end(), {"since", "until", "service", "route", "label", "time", "focus",
                             "ignore", "estimate"});
  return names;
}

const std::vector<StoredQuery>& storedQueries() {
  static const std::vector<StoredQuery> kQueries{
      {"findings", selectorAnd({"limit"}), asJson<findings>},
      {"top", selectorAnd({"measure", "own", "by", "sort", "limit"}), asJson<top>},
      {"lines", selectorAnd({"measure", "own", "function", "file"}), asJson<lines>},
      {"callers", selectorAnd({"measure", "own", "function", "file", "limit"}), asJson<callers>},
      {"tree", selectorAnd({"measure", "own", "function", "file", "min", "depth"}), asJson<tree>},
      {"diff", diffParameters(), asJson<diff>},
      {"diff-side", selectorAnd({"measure", "own", "by"}), asJson<diffSide>},
      {"calls", selectorAnd({"kind", "repeated", "limit"}), asJson<calls>},
      {"errors", selectorAnd({"kind", "limit"}), asJson<errors>},
      {"routes", selectorAnd({"limit"}), asJson<routes>},
      {"requests", selectorAnd({"slower-than", "outcome", "status", "limit"}), asJson<requests>},
      {"request", {"id", "own"}, asJson<timeline>},
      {"export", exportParameters(), asJson<exportProfile>},
      {"flame", selectorAnd({"measure", "own", "under", "limit"}), asJson<flame>},
      {"flame-diff", selectorAnd({"measure", "own", "base", "new", "per"}), flameDiffAsJson},
      {"activity", selectorAnd({"measure", "own"}), asJson<activity>},
      {"releases", selectorAnd({}), asJson<releases>},
      {"host-totals", selectorAnd({"limit"}), asJson<hostTotals>},
      {"choices", {"since", "until", "service", "route", "label"}, asJson<choices>},
  };
  return kQueries;
}

}  // namespace hotframe
