#include "daemon/query/named_request.h"

#include <fmt/format.h>

#include <set>

#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/reader.h"
#include "daemon/text/timestamp.h"
#include "proto/trace_id.h"

namespace hotframe {
namespace {

constexpr std::size_t kDigitsOfDraw = 8;

std::optional<RequestSearch> searchByKey(std::string_view name) {
  const auto mark = name.rfind('~');
  const auto draw = name.substr(mark + 1);
  if (mark == name.npos || mark == 0 || draw.size() != kDigitsOfDraw || !isLowercaseHex(draw)) {
    return std::nullopt;
  }
  return RequestSearch{
      .id = std::string(name.substr(0, mark)),
      .draw = static_cast<std::uint32_t>(std::stoul(std::string(draw), nullptr, 16))};
}

void requireOneId(const std::vector<Request>& requests, const std::string& start) {
  constexpr std::size_t kExamples = 3;
  std::set<std::string> ids;
  for (const auto& request : requests) {
    for (const auto& id : {request.id, request.traceId}) {
      if (ids.size() < kExamples && id.starts_with(start)) {
        ids.insert(printable(id));
      }
    }
  }
  if (ids.size() > 1 || requests.size() == kMostNamesakes) {
    throw UsageError(fmt::format("several ids {}begin with {}, such as {}: give more of the id",
                                 ids.size() > 1 ? "" : "may ", quote(start), fmt::join(ids, ", ")));
  }
}

}  // namespace

std::string keyOf(const Request& request) {
  return fmt::format("{}~{:0{}x}", request.id, request.draw, kDigitsOfDraw);
}

Selection findNamedRequests(const Source& source, const std::string& name) {
  if (name.empty()) {
    throw UsageError(forReader("name a request by its id, as \"hotframe requests\" lists it",
                               "name a request by its id"));
  }
  Selection found;
  const auto finds = [&](RequestSearch search) {
    search.limit = kMostNamesakes;
    search.timelines = true;
    found = source.findRequests(search);
    return !found.profile.records.requests.empty();
  };
  const auto byKey = searchByKey(name);
  if ((byKey && finds(*byKey)) || finds({.id = name})) {
    return found;
  }
  // Before prefixes, since a whole id that is gone may be the start of another.
  if (const auto seen = source.whenSeen(byKey ? byKey->id.value_or("") : name)) {
    throw NotFoundError(fmt::format(
        "the request {} ended at about {}, but was not kept: after 15 minutes, or sooner in a "
        "crowded store, only those stay that {} lists",
        quote(name), formatTime(*seen), forReader("\"hotframe requests\"", "Routes")));
  }
  if (!finds({.id = name, .idIsPrefix = true})) {
    throw NotFoundError(fmt::format(
        "no request is known by the id {}: a request arrives some seconds after its end, and a "
        "daemon remembers its id for up to two days{}",
        quote(name), found.partial ? "; but some data could not be read" : ""));
  }
  requireOneId(found.profile.records.requests, name);
  return found;
}

}  // namespace hotframe
