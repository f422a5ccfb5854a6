#include "daemon/query/code/answers.h"

#include "daemon/query/part_members.h"

namespace hotframe {

void members(FunctionRow& a, auto& f) {
  f("name", a.name)("file", a.file)("line", a.line)("total_seconds", a.totalSeconds);
}

void members(FunctionAnswer& a, auto& f) {
  f("unit", a.unit)("profile_seconds", a.profileSeconds);
  members(a.function, f);
  f("self_seconds", a.selfSeconds)("candidates", a.candidates);
}

void members(LineRow& a, auto& f) {
  f("line", a.line)("self_seconds", a.selfSeconds)("total_seconds", a.totalSeconds);
  f("opcode", a.opcode)("inside", a.inside)("calls", a.calls)("source", a.source);
}

void members(LinesAnswer& a, auto& f) {
  members(static_cast<FunctionAnswer&>(a), f);
  f("other_versions_seconds", a.otherVersionsSeconds)("release", a.release);
  f("source_note", a.sourceNote)("rows", a.rows);
}

void members(CallersAnswer& a, auto& f) {
  members(static_cast<FunctionAnswer&>(a), f);
  f("caller_count", a.callerCount)("callee_count", a.calleeCount);
  f("callers", a.callers)("callees", a.callees);
}

void members(TreeRow& a, auto& f) {
  f("depth", a.depth);
  members(a.function, f);
  f("self_seconds", a.selfSeconds);
}

void members(TreeAnswer& a, auto& f) {
  members(static_cast<FunctionAnswer&>(a), f);
  f("hidden_calls", a.hiddenCalls)("rows", a.rows);
}

template std::string toJson(LinesAnswer);
template LinesAnswer fromJson(const std::string&);
template std::string toJson(CallersAnswer);
template CallersAnswer fromJson(const std::string&);
template std::string toJson(TreeAnswer);
template TreeAnswer fromJson(const std::string&);

}  // namespace hotframe
