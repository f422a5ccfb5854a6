#include "daemon/query/answers.h"

#include "daemon/query/part_members.h"

namespace hotframe {

void members(TopRow& a, auto& f) {
  f("name", a.name)("file", a.file)("line", a.line)("opcode", a.opcode);
  f("self_seconds", a.selfSeconds)("total_seconds", a.totalSeconds);
  f("self_ms_per_request", a.selfMsPerRequest)("total_ms_per_request", a.totalMsPerRequest);
  f("inside", a.inside);
}

void members(TopAnswer& a, auto& f) {
  f("by", a.by)("unit", a.unit)("total_seconds", a.totalSeconds)("lost_seconds", a.lostSeconds);
  members(a.states, f);
  f("samples", a.samples)("requests", a.requests)("row_count", a.rowCount)("rows", a.rows);
}

void members(RouteRow& a, auto& f) {
  f("service", a.service)("route", a.route)("requests", a.requests)("errors", a.errors);
  f("wall_seconds", a.wallSeconds);
  members(a.states, f);
  f("p50_seconds", a.p50Seconds)("p95_seconds", a.p95Seconds)("p99_seconds", a.p99Seconds);
  f("max_seconds", a.maxSeconds)("peak_memory_bytes", a.peakMemoryBytes);
  f("matching_seconds", a.matchingSeconds);
}

void members(RoutesAnswer& a, auto& f) {
  f("lost_requests", a.lostRequests)("overflow_requests", a.overflowRequests);
  f("row_count", a.rowCount)("rows", a.rows);
}

void members(RequestRow& a, auto& f) {
  f("id", a.id)("service", a.service)("route", a.route)("method", a.method)("status", a.status);
  f("pid", a.pid)("start", a.start)("wall_seconds", a.wallSeconds)("cpu_seconds", a.cpuSeconds);
  f("peak_memory_bytes", a.peakMemoryBytes)("labels", a.labels)("outcome", a.outcome);
}

void members(RequestsAnswer& a, auto& f) { f("rows", a.rows); }

void members(Span& a, auto& f) {
  f("depth", a.depth)("name", a.name)("caller_file", a.file)("caller_line", a.line);
  f("start_seconds", a.startSeconds)("wall_seconds", a.wallSeconds);
  members(a.states, f);
}

void members(TimelineAnswer& a, auto& f) {
  members(a.request, f);
  f("sampled_seconds", a.sampledSeconds)("omitted_seconds", a.omittedSeconds)("spans", a.spans);
}

template std::string toJson(TopAnswer);
template TopAnswer fromJson(const std::string&);
template std::string toJson(RoutesAnswer);
template RoutesAnswer fromJson(const std::string&);
template std::string toJson(RequestsAnswer);
template RequestsAnswer fromJson(const std::string&);
template std::string toJson(TimelineAnswer);
template TimelineAnswer fromJson(const std::string&);

}  // namespace hotframe
