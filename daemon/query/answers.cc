#include "daemon/query/answers.h"

#include "daemon/query/part_members.h"

namespace hotframe {

void members(CausedSeconds& a, auto& f) {
  f("libraries_seconds", a.libraries)("sql_seconds", a.sql)("http_seconds", a.http);
  f("cache_seconds", a.cache);
}

void members(TopRow& a, auto& f) {
  f("name", a.name)("file", a.file)("line", a.line)("opcode", a.opcode);
  f("self_seconds", a.selfSeconds)("total_seconds", a.totalSeconds);
  f("self_ms_per_request", a.selfMsPerRequest)("total_ms_per_request", a.totalMsPerRequest);
  f("inside", a.inside)("kind", a.kind)("caused", a.caused);
  f("self_blocks", a.selfBlocks)("total_blocks", a.totalBlocks);
}

void members(TopAnswer& a, auto& f) {
  f("by", a.by)("unit", a.unit)("total_seconds", a.totalSeconds)("lost_seconds", a.lostSeconds);
  members(a.states, f);
  f("samples", a.samples)("requests", a.requests)("row_count", a.rowCount)("rows", a.rows);
}

void members(CallRow& a, auto& f) {
  f("kind", a.kind)("target", a.target)("name", a.name)("calls", a.calls)("errors", a.errors);
  f("total_seconds", a.totalSeconds)("most_per_request", a.mostPerRequest)("caller", a.caller);
  f("service", a.service)("route", a.route)("method", a.method)("loop", a.loop);
  f("requests", a.requests);
}

void members(CallsAnswer& a, auto& f) {
  f("requests", a.requests)("calls", a.calls)("total_seconds", a.totalSeconds);
  f("lost_seconds", a.lostSeconds)("row_count", a.rowCount)("rows", a.rows);
}

void members(ErrorsAnswer& a, auto& f) {
  f("requests", a.requests)("failed_requests", a.failedRequests)("count", a.count);
  f("lost_count", a.lostCount)("row_count", a.rowCount)("rows", a.rows);
}

void members(RoutesAnswer& a, auto& f) {
  f("lost_requests", a.lostRequests)("overflow_requests", a.overflowRequests);
  f("row_count", a.rowCount)("rows", a.rows);
}

void members(RequestRow& a, auto& f) {
  f("id", a.id)("service", a.service)("route", a.route)("method", a.method)("status", a.status);
  f("pid", a.pid)("start", a.start)("wall_seconds", a.wallSeconds)("cpu_seconds", a.cpuSeconds);
  f("peak_memory_bytes", a.peakMemoryBytes)("labels", a.labels)("outcome", a.outcome);
  f("memory_growth_bytes", a.memoryGrowthBytes)("error", a.error)("error_caller", a.errorCaller);
  f("key", a.key)("trace_id", a.traceId)("span_id", a.spanId);
}

void members(RequestsAnswer& a, auto& f) { f("rows", a.rows); }

void members(Span& a, auto& f) {
  f("depth", a.depth)("name", a.name)("caller_file", a.file)("caller_line", a.line);
  f("start_seconds", a.startSeconds)("wall_seconds", a.wallSeconds);
  members(a.states, f);
}

void members(CallStep& a, auto& f) {
  f("start_seconds", a.startSeconds)("wall_seconds", a.call.totalSeconds)("calls", a.call.calls);
  f("kind", a.call.kind)("target", a.call.target)("name", a.call.name)("caller", a.call.caller);
}

void members(FunctionTotal& a, auto& f) {
  members(a.function, f);
  f("self_seconds", a.selfSeconds)("total_seconds", a.totalSeconds);
}

void members(ErrorStep& a, auto& f) {
  members(a.error, f);
  f("start_seconds", a.startSeconds)("count", a.count);
}

void members(HeapPoint& a, auto& f) { f("at_seconds", a.seconds)("bytes", a.bytes); }

void members(StackBytes& a, auto& f) {
  f("bytes", a.bytes)("frames", a.frames)("caller", a.caller);
}

void members(ClassCount& a, auto& f) { f("name", a.name)("count", a.count)("bytes", a.bytes); }

void members(TimelineAnswer& a, auto& f) {
  members(a.request, f);
  f("sampled_seconds", a.sampledSeconds)("omitted_seconds", a.omittedSeconds)("spans", a.spans);
  f("call_steps", a.callSteps)("functions", a.functions)("calls", a.calls);
  f("errors", a.errors)("error_stack", a.errorStack)("heap", a.heap)("denied", a.denied);
  f("heap_growth", a.heapGrowth)("objects", a.objects)("others", a.others);
}

template std::string toJson(TopAnswer);
template TopAnswer fromJson(const std::string&);
template std::string toJson(CallsAnswer);
template CallsAnswer fromJson(const std::string&);
template std::string toJson(ErrorsAnswer);
template ErrorsAnswer fromJson(const std::string&);
template std::string toJson(RoutesAnswer);
template RoutesAnswer fromJson(const std::string&);
template std::string toJson(RequestsAnswer);
template RequestsAnswer fromJson(const std::string&);
template std::string toJson(TimelineAnswer);
template TimelineAnswer fromJson(const std::string&);

}  // namespace hotframe
