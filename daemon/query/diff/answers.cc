#include "daemon/query/diff/answers.h"

#include "daemon/query/part_members.h"

namespace hotframe {

void members(Latency& a, auto& f) {
  f("requests", a.requests)("errors", a.errors);
  f("p50_seconds", a.p50Seconds)("p95_seconds", a.p95Seconds)("p99_seconds", a.p99Seconds);
}

void members(RowSums& a, auto& f) {
  f("name", a.name)("file", a.file)("line", a.line)("service", a.service);
  f("cpu_seconds", a.cpuSeconds)("other_seconds", a.otherSeconds)("samples", a.ticks);
  f("cluster_variance", a.clusterVariance)("variance_by_requests", a.varianceByRequests);
  f("variance_by_total", a.varianceByTotal)("batches", a.batches)("is_estimate", a.isEstimate);
  f("caller", a.caller)("callee", a.callee)("hottest_line", a.hottestLine);
  f("inside", a.inside)("latency", a.latency)("run_variance", a.runVariance);
}

void members(SideTotals& a, auto& f) {
  f("selector", a.selector)("since", a.since)("until", a.until);
  f("samples", a.samples)("requests", a.requests);
  f("total_seconds", a.totalSeconds)("lost_seconds", a.lostSeconds);
  members(a.states, f);
  f("errors", a.errors)("speed", a.speed)("speed_error", a.speedError);
  f("speed_since", a.speedSince)("speed_until", a.speedUntil);
  f("runs", a.runs)("run_variance", a.runVariance);
  f("compared_seconds", a.comparedSeconds)("service_requests", a.serviceRequests);
  f("left_out_seconds", a.leftOutSeconds);
}

void members(CallCount& a, auto& f) { f("kind", a.kind)("name", a.name)("count", a.count); }

void members(RouteCalls& a, auto& f) {
  f("route", a.route)("method", a.method)("requests", a.requests)("counts", a.counts);
}

void members(MeasuredTime& a, auto& f) {
  f("service", a.service);
  members(a.totals, f);
  f("measures", a.measures)("routes", a.routes)("calls", a.calls);
}

void members(SideAnswer& a, auto& f) {
  f("unit", a.unit)("is_level", a.isLevel);
  members(a.totals, f);
  f("measures", a.measures)("services", a.services)("calls", a.calls)("error_counts", a.errors);
}

void members(DiffRow& a, auto& f) {
  f("name", a.name)("file", a.file)("line", a.line)("service", a.service);
  f("base_name", a.baseName)("verdict", a.verdict);
  f("base_seconds", a.baseSeconds)("new_seconds", a.newSeconds);
  f("change_seconds", a.changeSeconds)("low_seconds", a.lowSeconds)("high_seconds", a.highSeconds);
  f("share", a.share)("over", a.over)("inside", a.inside);
  f("base_latency", a.baseLatency)("new_latency", a.newLatency);
}

void members(FailureRise& a, auto& f) {
  f("service", a.service)("route", a.route);
  f("base_requests", a.baseRequests)("base_errors", a.baseErrors);
  f("new_requests", a.newRequests)("new_errors", a.newErrors);
}

void members(ErrorRise& a, auto& f) {
  members(a.error, f);
  f("base_count", a.baseCount)("new_count", a.newCount)("expected_count", a.expectedCount);
  f("uncaught", a.uncaught)("route", a.route);
}

void members(CallChange& a, auto& f) {
  f("service", a.service)("route", a.route)("kind", a.kind)("name", a.name);
  f("base_calls", a.basePerRequest)("new_calls", a.newPerRequest)("per_request", a.perRequest);
}

void members(Headline& a, auto& f) { f("kind", a.kind)("text", a.text); }

void members(DiffAnswer& a, auto& f) {
  f("unit", a.unit)("by", a.by)("per", a.per)("base", a.base)("new", a.next)("speed", a.speed);
  f("failures", a.failures)("total", a.total)("headlines", a.headlines)("remarks", a.remarks);
  f("error_rises", a.errorRises);
  f("call_changes", a.callChanges)("gate", a.gate)("gate_reason", a.gateReason);
  f("failed", a.failed)("change_count", a.changeCount)("noise_count", a.noiseCount);
  f("rows", a.rows);
}

template std::string toJson(SideAnswer);
template SideAnswer fromJson(const std::string&);
template std::string toJson(DiffAnswer);
template DiffAnswer fromJson(const std::string&);

}  // namespace hotframe
