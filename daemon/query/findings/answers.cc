#include "daemon/query/findings/answers.h"

#include "daemon/query/part_members.h"

namespace hotframe {

void members(Evidence& a, auto& f) {
  f("view", a.view)("service", a.service)("route", a.route)("method", a.method)("host", a.host);
  f("package", a.package)("call_kind", a.callKind)("call_target", a.callTarget)("call", a.call);
  f("error", a.error)("request", a.request)("place", a.place)("measure", a.measure);
  f("base", a.base)("new", a.next)("began", a.began);
}

void members(Finding& a, auto& f) {
  f("kind", a.kind)("text", a.text)("figures", a.figures)("weight", a.weight);
  f("severity", a.severity)("command", a.command)("evidence", a.evidence);
}

void members(FindingRule& a, auto& f) { f("kind", a.kind)("text", a.text); }

void members(FindingsAnswer& a, auto& f) {
  f("services", a.services)("hosts", a.hosts)("routes", a.routes)("requests", a.requests);
  f("samples", a.samples)("calls", a.calls)("errors", a.errors)("looked_at", a.lookedAt);
  f("rules", a.rules)("row_count", a.rowCount)("rows", a.rows);
}

void members(ReleaseRow& a, auto& f) {
  f("service", a.service)("release", a.release)("first", a.first)("last", a.last);
  f("requests", a.requests);
}

void members(Deploy& a, auto& f) {
  f("service", a.service)("release", a.release)("previous", a.previous)("time", a.time);
}

void members(ReleasesAnswer& a, auto& f) {
  f("since", a.since)("step_seconds", a.stepSeconds)("releases", a.releases)("deploys", a.deploys);
}

template std::string toJson(FindingsAnswer);
template FindingsAnswer fromJson(const std::string&);
template std::string toJson(ReleasesAnswer);

}  // namespace hotframe
