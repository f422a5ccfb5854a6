#include "daemon/query/host/answers.h"

#include "daemon/query/part_members.h"

namespace hotframe {

void members(FrameRow& a, auto& f) { f("name", a.name)("file", a.file)("line", a.line); }

void members(ObjectRow& a, auto& f) { f("name", a.name)("count", a.count)("bytes", a.bytes); }

void members(ProcessRow& a, auto& f) {
  f("pid", a.pid)("uid", a.uid)("thread", a.thread)("service", a.service)("runtime", a.runtime);
  f("server_api", a.serverApi)("state", a.state)("route", a.route)("method", a.method);
  f("request_id", a.requestId)("age_seconds", a.ageSeconds)("function", a.function);
  f("frames", a.frames)("memory_bytes", a.memoryBytes)("objects", a.objects);
  f("objects_estimated", a.objectsEstimated);
}

void members(ProcessesAnswer& a, auto& f) { f("rows", a.rows); }

void members(PauseRow& a, auto& f) { f("service", a.service)("since", a.since)("until", a.until); }

void members(PausesAnswer& a, auto& f) { f("pauses", a.pauses); }

void members(WatchAnswer& a, auto& f) {
  f("watch", a.watch)("is_on", a.isOn)("taken", a.taken)("wanted", a.wanted);
}

void members(ServiceRow& a, auto& f) {
  f("service", a.service)("agents", a.agents)("slowed_agents", a.slowedAgents);
  f("interval_seconds", a.intervalSeconds)("longest_interval_seconds", a.longestIntervalSeconds);
  f("agent_cpu_seconds", a.agentCpuSeconds);
}

void members(RefusalRow& a, auto& f) {
  f("reason", a.reason)("processes", a.processes)("last_pid", a.lastPid)("last_seen", a.lastSeen);
}

void members(StoreStatus& a, auto& f) {
  f("location", a.location)("id", a.id)("bytes", a.bytes)("max_bytes", a.maxBytes);
  f("retention_seconds", a.retentionSeconds)("segments", a.segments);
  f("oldest", a.oldest)("newest", a.newest)("error", a.error);
  f("maintenance_error", a.maintenanceError)("set_aside", a.setAside);
}

void members(ForwardingStatus& a, auto& f) {
  f("url", a.url)("last_success", a.lastSuccess)("error", a.error);
  f("backlog_segments", a.backlogSegments)("backlog_bytes", a.backlogBytes);
  f("backlog_since", a.backlogSince);
}

void members(PushStatus& a, auto& f) {
  f("receiver", a.receiver);
  members(static_cast<ForwardingStatus&>(a), f);
}

void members(NativeSamplingStatus& a, auto& f) {
  f("event", a.event)("sees_kernel", a.seesKernel)("processes", a.processes);
  f("problems", a.problems);
}

void members(StatusAnswer& a, auto& f) {
  f("version", a.version)("host", a.host)("pid", a.pid)("uptime_seconds", a.uptimeSeconds);
  f("socket", a.socket)("store", a.store)("agents", a.agents)("slowed_agents", a.slowedAgents);
  f("services", a.services)("refusals", a.refusals)("pauses", a.pauses);
  f("lost_seconds", a.lostSeconds)("losses", a.losses)("counters", a.counters);
  f("listen", a.listen)("hosts", a.hosts)("silent_hosts", a.silentHosts);
  f("forwarding", a.forwarding)("pushing", a.pushing)("native", a.native);
}

void members(HostRow& a, auto& f) {
  f("host", a.host)("address", a.address)("version", a.version)("last_contact", a.lastContact);
  f("silent_seconds", a.silentSeconds)("silent", a.silent)("agents", a.agents);
  f("backlog_segments", a.backlogSegments)("backlog_bytes", a.backlogBytes);
  f("backlog_seconds", a.backlogSeconds)("lost_seconds", a.lostSeconds);
  f("clock_skew_seconds", a.clockSkewSeconds)("error", a.error);
}

void members(HostsAnswer& a, auto& f) { f("rows", a.rows); }

void members(RangeAnswer& a, auto& f) { f("since", a.since)("until", a.until)("open", a.isOpen); }

void members(FindingRow& a, auto& f) {
  f("level", a.level)("subject", a.subject)("message", a.message)("fix", a.fix);
}

void members(DoctorAnswer& a, auto& f) { f("findings", a.findings); }

template std::string toJson(ProcessesAnswer);
template ProcessesAnswer fromJson(const std::string&);
template std::string toJson(PausesAnswer);
template PausesAnswer fromJson(const std::string&);
template std::string toJson(WatchAnswer);
template WatchAnswer fromJson(const std::string&);
template std::string toJson(StatusAnswer);
template StatusAnswer fromJson(const std::string&);
template std::string toJson(HostsAnswer);
template HostsAnswer fromJson(const std::string&);
template std::string toJson(RangeAnswer);
template RangeAnswer fromJson(const std::string&);
template std::string toJson(DoctorAnswer);
template DoctorAnswer fromJson(const std::string&);

}  // namespace hotframe
