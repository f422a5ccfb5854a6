#include "daemon/query/exports/answer.h"

#include "daemon/query/json.h"

namespace hotframe {

void members(ExportAnswer& a, auto& f) { f("text", a.text); }

template std::string toJson(ExportAnswer);
template ExportAnswer fromJson(const std::string&);

}  // namespace hotframe
