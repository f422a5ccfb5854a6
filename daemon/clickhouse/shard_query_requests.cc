// How kept requests are found in one shard.
#include <fmt/core.h>

#include <algorithm>

#include "daemon/clickhouse/schema.h"
#include "daemon/clickhouse/shard_query.h"
#include "daemon/clickhouse/sql.h"

namespace hotframe::clickhouse {

Selection ShardQuery::findRequests(const RequestSearch& search) {
  Selection answer;
  const auto plan =
      planRequests(commits_, search.selector.since, search.selector.until, search.id.has_value());
  if (plan.empty() || search.limit == 0) {
    return answer;
  }
  const Filter filter(search.selector, plan);
  auto& requests = answer.profile.records.requests;
  // Of a request that is in both tables, the first stays.
  readRequests(search, filter, true, requests);
  readRequests(search, filter, false, requests);
  std::ranges::stable_sort(requests, isSlower);
  requests.erase(std::unique(requests.begin(), requests.end(), isSame), requests.end());
  finish(plan, filter, answer);
  return answer;
}

void ShardQuery::readRequests(const RequestSearch& search, const Filter& filter, bool withDetails,
                              std::vector<Request>& requests) {
  auto from = fmt::format("FROM {} WHERE {} AND wall_ns >= {}",
                          dataTables()[withDetails ? kRequestDetails : kRequests].name(),
                          filter.rows(), search.slowerThan.count());
  if (search.id) {
    from += fmt::format(
        fmt::runtime(withDetails
                         ? " AND (id >= {0} AND id < {1} OR trace_id >= {0} AND trace_id < {1})"
                         : " AND id >= {0} AND id < {1}"),
        literal(*search.id), literal(search.endOfIds()));
  } else if (withDetails) {
    from += " AND keeping != 'briefly'";
  }
  if (search.draw) {
    from += fmt::format(" AND draw = {}", *search.draw);
  }
  from += fmt::format(" AND status % {} BETWEEN {} AND {}", kOutcomeFactor, search.statuses.first,
                      search.statuses.second);
  if (search.outcome) {
    from += fmt::format(" AND {} = {}", kOutcomeNumber, indexOf(*search.outcome));
  }
  if (search.selector.choosesAmongSamples()) {
    const auto stacks = filter.fromStacks("SELECT arrayJoin(step_stack_ids) " + from, select_);
    from += fmt::format(
        " AND arrayExists((stack, state, weight) -> weight > 0 AND {}{}, step_stack_ids, "
        "step_states, step_weights_ns)",
        filter.choosesStacks() ? "stack IN (SELECT id " + stacks + ")" : "1",
        filter.andState("state"));
  }
  std::string steps;
  for (const char* column :
       {"step_offsets_ns", "step_weights_ns", "step_stack_ids", "step_states"}) {
    steps += search.timelines
                 ? fmt::format(", {}", column)
                 : fmt::format(", arraySlice({}, 1, {})", column, Request::kLeadingFacts);
  }
  for (auto rows = select(fmt::format(
           "SELECT context_id, host, id, method, status, pid, start_ns, wall_ns, cpu_ns, "
           "peak_memory_bytes, draw, omitted_ns{}{} {} ORDER BY wall_ns DESC, start_ns, id "
           "LIMIT 1 BY host, start_ns, id, pid LIMIT {}",
           steps, withDetails ? ", trace_id, span_id, keeping" : "", from,
           std::min(search.limit, limits_.bytes / kRecordBytes + 1)));
       rows.more(); countRecord()) {
    auto& request = requests.emplace_back(readRequest(rows, search.timelines));
    if (withDetails) {
      rows.read(request.traceId, request.spanId, request.keeping);
    }
  }
}

Request ShardQuery::readRequest(RowReader& rows, bool timeline) {
  const auto context = rows.get<ContentId>();
  Request request{.context = names_.context(context, rows.get<std::string>())};
  rows.read(request.id, request.method, request.status, request.pid, request.start, request.wall,
            request.cpu, request.peakMemoryBytes, request.draw, request.omitted);
  request.ending = outcomeNumbered(request.status / kOutcomeFactor);
  request.status %= kOutcomeFactor;
  std::vector<Duration> offsets;
  std::vector<Duration> weights;
  std::vector<ContentId> stacks;
  std::vector<ThreadState> states;
  rows.read(offsets, weights, stacks, states);
  for (std::size_t i = 0; i < offsets.size() && (timeline || weights.at(i) == Duration{}); ++i) {
    countRecord();
    request.steps.push_back(
        {request.start + offsets[i], weights.at(i), names_.laterStack(stacks.at(i)), states.at(i)});
  }
  return request;
}

}  // namespace hotframe::clickhouse
