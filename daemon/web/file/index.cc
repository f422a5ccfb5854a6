#include "daemon/web/file/index.h"

#include "daemon/query/json.h"

namespace hotframe {

void members(FileQuestion& a, auto& f) {
  f("endpoint", a.endpoint)("parameters", a.parameters)("answer", a.answer);
}

void members(FileIndex& a, auto& f) {
  f("source", a.source)("made", a.made)("since", a.since)("until", a.until);
  f("selector", a.selector)("only_service", a.onlyService);
  f("request", a.request)("has_source_text", a.hasSourceText);
  f("limits_reached", a.limitsReached)("questions", a.questions);
}

template std::string toJson(FileIndex);

}  // namespace hotframe
