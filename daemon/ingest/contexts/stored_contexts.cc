#include "daemon/ingest/contexts/stored_contexts.h"

#include "daemon/text/quantity.h"

namespace hotframe {

StoredContexts::StoredContexts(Interner& interner, std::vector<std::string> ownLabelKeys,
                               Counters& counters, Second now)
    : interner_(interner), counters_(counters), cardinality_(std::move(ownLabelKeys)), now_(now) {}

StoredContexts::Entry& StoredContexts::entryOf(ContextId sent) {
  if (indexOf(sent) >= entryNumbers_.size()) {
    entryNumbers_.resize(interner_.dictionary().contexts.size());
  }
  auto& number = entryNumbers_[indexOf(sent)];
  if (number == 0) {
    entries_.emplace_back(sent, Entry());
    number = static_cast<std::uint32_t>(entries_.size());
  }
  return entries_[number - 1].second;
}

void StoredContexts::countRequest(ContextId sent, std::uint32_t status, Duration wall) {
  constexpr std::uint32_t kNotModified = 304;
  Usage& usage = entryOf(sent).uncounted;
  ++usage.requests;
  usage.served += status < 300 || status == kNotModified || status >= 500 ? 1 : 0;
  usage.seconds += toSeconds(wall);
}

ContextId StoredContexts::storedFor(ContextId sent, Amount sampled) {
  Entry& entry = entryOf(sent);
  entry.uncounted.seconds +=
      interner_.dictionary().contexts[sent].measure.isTime() ? toSeconds(sampled.time()) : 0;
  // Deciding looks up every name, so it is done again only when the usage has doubled.
  if (entry.stored == ContextId{} || entry.uncounted.weight() > 0.9 * entry.counted) {
    decide(sent, entry);
  }
  return entry.stored;
}

std::string StoredContexts::fold(const Context& context, route::Source source, const Usage& usage) {
  return folders_[std::string(context.uid())].fold(context.service, context.route, source, usage,
                                                   now_);
}

std::string StoredContexts::folded(const Context& context, route::Source source) {
  return fold(context, source, {});
}

void StoredContexts::decide(ContextId sent, Entry& entry) {
  const Usage usage = std::exchange(entry.uncounted, {});
  entry.counted += usage.weight();
  Context context = interner_.dictionary().contexts[sent];
  context.route = fold(context, entry.source, usage);
  const Context limited = cardinality_.limit(context, entry.source, usage.weight(), now_);
  if (limited != context && !std::exchange(entry.hasOverflowed, true)) {
    ++counters_.overflowedContexts;
  }
  entry.stored = interner_.intern(limited);
  if (entry.source != route::Source::kProgram && limited.route != kOverflow) {
    foldable_.emplace(entry.stored, entry.source);
  }
}

StoredContexts::Moves StoredContexts::endSegment(Second now) {
  for (auto& [sent, entry] : entries_) {
    if (entry.uncounted.weight() > 0) {
      decide(sent, entry);
    }
  }
  entries_.clear();
  entryNumbers_.clear();

  Moves moves;
  for (const auto& [stored, source] : std::exchange(foldable_, {})) {
    const Context& context = interner_.dictionary().contexts[stored];
    if (auto route = folded(context, source); route != context.route) {
      moves[stored] = interner_.intern(context.withRoute(std::move(route)));
    }
  }

  using std::chrono::floor;
  if (floor<std::chrono::minutes>(now) != floor<std::chrono::minutes>(now_)) {
    cardinality_.age(now);
  }
  if (floor<std::chrono::hours>(now) != floor<std::chrono::hours>(now_)) {
    for (auto& [uid, folder] : folders_) {
      folder.age(now);
    }
  }
  now_ = now;
  return moves;
}

}  // namespace hotframe
