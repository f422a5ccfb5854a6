// Decides under which context the open segment's records are stored: the one that was sent, with
// its route folded and its names within the limits.
#pragma once

#include "daemon/ingest/contexts/cardinality.h"
#include "daemon/ingest/contexts/route_folder.h"
#include "daemon/os/counters.h"
#include "daemon/profile/interner.h"

namespace hotframe {

class StoredContexts {
 public:
  using Moves = std::unordered_map<ContextId, ContextId>;

  StoredContexts(Interner& interner, std::vector<std::string> ownLabelKeys, Counters& counters,
                 Second now);

  void exempt(std::vector<std::string> keys) { cardinality_.exempt(std::move(keys)); }

  // These two hold for the open segment. A route counts as the program's choice unless told.
  void setSource(ContextId sent, route::Source source) { entryOf(sent).source = source; }
  // Before the request's samples are added, so that they get the route that it earns.
  void countRequest(ContextId sent, std::uint32_t status, Duration wall);

  // `sampled` is the time that is about to be stored under it.
  ContextId storedFor(ContextId sent, Amount sampled = {});
  // Starts the next segment. Returns where the contexts that were given out in this one belong, if
  // their routes have been folded since.
  Moves endSegment(Second now);

  // For `ps`: it learns nothing.
  std::string folded(const Context& context, route::Source source);

 private:
  struct Entry {
    ContextId stored{};
    route::Source source = route::Source::kProgram;
    bool hasOverflowed = false;
    Usage uncounted;
    double counted = 0;
  };

  Entry& entryOf(ContextId sent);
  void decide(ContextId sent, Entry& entry);
  std::string fold(const Context& context, route::Source source, const Usage& usage);

  Interner& interner_;
  Counters& counters_;
  Cardinality cardinality_;
  std::unordered_map<std::string, RouteFolder> folders_;  // by uid
  // The dictionary has many more contexts than one segment uses.
  std::vector<std::uint32_t> entryNumbers_;  // by context, counting from 1
  std::vector<std::pair<ContextId, Entry>> entries_;
  std::unordered_map<ContextId, route::Source> foldable_;  // of those that were given out
  Second now_;
};

}  // namespace hotframe
