#include "daemon/query/host/jit_answers.h"

#include "daemon/query/json.h"

namespace hotframe {

void members(JitRow& a, auto& f) {
  f("address", a.address)("start", a.start)("size", a.size)("name", a.name);
  f("runtime", a.runtime)("tier", a.tier)("function", a.function)("file", a.file)("line", a.line);
  f("source_file", a.sourceFile)("source_line", a.sourceLine);
}

void members(JitAnswer& a, auto& f) { f("problems", a.problems)("next", a.next)("rows", a.rows); }

template std::string toJson(JitAnswer);
template JitAnswer fromJson(const std::string&);

}  // namespace hotframe
