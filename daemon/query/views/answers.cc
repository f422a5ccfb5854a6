#include "daemon/query/views/answers.h"

#include "daemon/query/part_members.h"

namespace hotframe {

void members(FlameFunctions& a, auto& f) {
  f("name", a.name)("file", a.file)("line", a.line)("category", a.category);
  f("package", a.package)("self", a.self)("total", a.total);
}

void members(FlameCalls& a, auto& f) {
  f("depth", a.depth)("function", a.function)("self", a.self);
}

void members(FlameAnswer& a, auto& f) {
  f("unit", a.unit)("quantum", a.quantum)("lost_seconds", a.lostSeconds)("samples", a.samples);
  f("requests", a.requests)("cut", a.isCut)("merged_calls", a.mergedCalls)("jit_calls", a.jitCalls);
  f("missing_at_most", a.missingAtMost)("since", a.since)("until", a.until);
  f("functions", a.functions)("calls", a.calls);
}

// Those that it has beyond the diff's.
void members(FlameDiff& a, auto& f) { f("base_flame", a.flames[0])("new_flame", a.flames[1]); }

void members(ActivitySteps& a, auto& f) {
  f("cpu", a.cpu)("blocked", a.blocked)("runnable", a.runnable)("lost", a.lost);
  f("requests", a.requests)("failed", a.failed)("p50_seconds", a.p50Seconds);
  f("p95_seconds", a.p95Seconds)("p99_seconds", a.p99Seconds);
  f("peak_memory_bytes", a.peakMemoryBytes);
}

void members(RequestSummary& a, auto& f) {
  f("requests", a.requests)("failed", a.failed)("p50_seconds", a.p50Seconds);
  f("p95_seconds", a.p95Seconds)("p99_seconds", a.p99Seconds);
  f("peak_memory_bytes", a.peakMemoryBytes);
}

void members(ActivityAnswer& a, auto& f) {
  f("unit", a.unit)("is_level", a.isLevel)("start", a.start)("step_seconds", a.stepSeconds);
  f("steps", a.steps)("losses", a.losses)("whole", a.whole)("since", a.since)("until", a.until);
}

void members(HostTotal& a, auto& f) {
  f("host", a.host);
  members(static_cast<RouteRow&>(a), f);
}

void members(HostTotalsAnswer& a, auto& f) { f("row_count", a.rowCount)("rows", a.rows); }

void members(Choice& a, auto& f) { f("value", a.value)("amount", a.amount); }

void members(ChoicesAnswer& a, auto& f) {
  f("services", a.services)("routes", a.routes)("labels", a.labels)("measures", a.measures);
}

void members(PageSetup& a, auto& f) {
  f("file", a.file)("measure", a.measure)("measures", a.measures);
}

template std::string toJson(FlameAnswer);
template std::string toJson(ActivityAnswer);
template std::string toJson(HostTotalsAnswer);
template HostTotalsAnswer fromJson(const std::string&);
template std::string toJson(ChoicesAnswer);
template std::string toJson(PageSetup);

std::string toJson(FlameDiff answer) {
  auto text = std::move(answer.diff);
  text.erase(text.rfind('}'));
  JsonWriter writer{text, answer.flames[0].unit};
  members(answer, writer);
  text += "}\n";
  return text;
}

}  // namespace hotframe
