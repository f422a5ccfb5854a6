#include "daemon/http/present_source.h"

#include "daemon/profile/tally.h"
#include "daemon/store/profile_source.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

Selector untilNow(Selector selector) {
  if (selector.until == Second::max()) {
    selector.until = std::max(selector.since, currentSecond() + std::chrono::seconds(1));
  }
  return selector;
}

ContextId findOrAddContext(Table<ContextId, Context>& contexts, const Context& context) {
  for (std::uint32_t i = 0; i < contexts.size(); ++i) {
    if (contexts[ContextId{i}] == context) {
      return ContextId{i};
    }
  }
  return contexts.add(context);
}

}  // namespace

Selection PresentSource::aggregate(const Selector& selector, Grouping grouping) const {
  auto answer = store_.aggregate(untilNow(selector), grouping);
  addUnstored(selector, grouping, answer);
  return answer;
}

Selection PresentSource::findRequests(const RequestSearch& search) const {
  if (search.id) {
    return store_.findRequests(search);
  }
  auto past = search;
  past.selector = untilNow(search.selector);
  auto answer = store_.findRequests(past);
  unstoredIn(search.selector, answer);
  return answer;
}

// Data that is all in the future keeps its period, so that an empty answer can say where it is.
Period PresentSource::period() const {
  auto period = store_.period();
  if (const auto unstored = ingest_.unstored()) {
    period.include(unstored->period());
  }
  if (const auto now = currentSecond(); period.first <= now) {
    period.last = std::min(period.last, now);
  }
  return period;
}

// Its times are rounded down, so it may belong to any later range.
std::shared_ptr<const Profile> PresentSource::unstoredIn(const Selector& selector,
                                                         Selection& answer) const {
  auto unstored = ingest_.unstored();
  if (!unstored || unstored->period().first >= selector.until) {
    return nullptr;
  }
  answer.partial = true;
  return unstored;
}

void PresentSource::addUnstored(const Selector& selector, Grouping grouping,
                                Selection& answer) const {
  const auto unstored = unstoredIn(selector, answer);
  if (!unstored) {
    return;
  }
  auto& [names, records] = answer.profile;
  const auto more = ProfileSource(*unstored).aggregate(selector, grouping).profile;
  std::vector<ContextId> contexts(more.dictionary.contexts.size());
  for (std::uint32_t i = 1; i < contexts.size(); ++i) {
    contexts[i] = findOrAddContext(names.contexts, more.dictionary.contexts[ContextId{i}]);
  }
  Tally losses;
  for (const auto& loss : records.losses) {
    losses.add(loss);
  }
  for (auto loss : more.records.losses) {
    loss.context = contexts[indexOf(loss.context)];
    losses.add(loss);
  }
  records.losses = losses.take().losses;
}

}  // namespace hotframe
