// What queries read from: a store, a recording or another tool's file. A source filters and adds up
// its samples itself, so that ClickHouse can do that work on its server.
#pragma once

#include <functional>

#include "daemon/profile/projections/code_row.h"
#include "daemon/store/selector.h"

namespace hotframe {

class Projection;

// Whoever waits for an answer.
struct Asker {
  // If so, a store reads only a subset of stacks that would take long.
  bool wantsEstimate = false;
  // Any thread may call it. Without it, the asker never leaves.
  std::function<bool()> isWaiting;

  // Throws QueryLimitError if the asker has left.
  void requireWaiting() const;
};

// What an aggregate keeps apart. Thread states and causes of loss always are. The ids and times of
// whatever is not kept apart are zero.
struct Grouping {
  bool stacks = false;
  bool contexts = false;
  // If not zero, times are kept apart, rounded down to a multiple of this. Compacted data stays
  // as coarse as it is.
  std::chrono::seconds step{};
  // If false, a source may leave the host label out of contexts, and the histograms out of request
  // totals.
  bool hosts = true;
  bool histograms = true;
  // If so, contexts with the same service, host and measure may count as any one of them, as long
  // as all have a route or none has. A fleet has millions of pairs of a host and a route.
  bool onlyHosts = false;
  // Whether the answer has the speeds. Like losses, they have no stack or state.
  bool speeds = false;
  // This gets the stacks, whatever the answer keeps of them.
  Projection* projection = nullptr;
  const Asker* asker = nullptr;
};

struct RequestSearch {
  Selector selector;
  // The request's own or its trace's. Only such a search finds those that are held briefly.
  std::optional<std::string> id;
  Duration slowerThan{};
  std::size_t limit = 0;
  // Without them, a request has only its leading facts for steps.
  bool timelines = false;
  std::optional<Outcome> outcome;
  // Both ends are included.
  std::pair<std::uint32_t, std::uint32_t> statuses{0, UINT32_MAX};
  const Asker* asker = nullptr;
  bool idIsPrefix = false;
  std::optional<std::uint32_t> draw;

  // The ids that are wanted are those from `id` up to this one, which is not included.
  std::string endOfIds() const { return idIsPrefix ? *id + "\xff\xff" : *id + '\0'; }
};

// How much of a range's stacks a store has read. Their weights and ticks are scaled up to the
// range's totals.
struct Subset {
  // Of the weight. It is zero for a projection that wants all or none.
  double share = 1;
  // Times are right only when rounded down to this, which is a multiple of the grouping's step.
  std::chrono::seconds step{};

  bool isWhole() const { return share == 1; }
};

struct Selection {
  Profile profile;
  // Some data could not be read.
  bool partial = false;
  Subset subset;
};

// The profile is that of `aggregate` with nothing kept apart, and may lack its histograms. Its
// dictionary has the functions.
struct FunctionTimes : Selection {
  std::vector<CodeRow> functions;  // each once, in no order
};

// Seconds of one core. They are worked out from the sizes of what is read, and not timed, so that
// equal data gets equal answers on any machine.
using Work = std::chrono::duration<double>;

struct QueryLimits {
  // Beyond this a question is refused.
  std::size_t bytes = std::size_t{1} << 30;
  // Whoever asks for an estimate still gets an exact answer that is no more work than this.
  Work exactWork{30};
};

struct QueryLimitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws QueryLimitError.
void requireMemory(std::size_t bytes, std::size_t limit);

// Any thread may call a source, and several at once.
//
// Compacted data has the time at which its minute or hour begins, and is in a range if that time
// is. So adjacent ranges never overlap, and add up to the whole.
class Source {
 public:
  virtual ~Source() = default;

  // The samples, losses and request totals that the selector matches.
  virtual Selection aggregate(const Selector& selector, Grouping grouping) const = 0;
  // The same with nothing kept apart, while the projection adds up their stacks.
  Selection project(const Selector& selector, Projection& projection) const {
    return aggregate(selector, {.hosts = false, .histograms = false, .projection = &projection});
  }
  FunctionTimes functionTimes(const Selector& selector) const;
  // Kept requests, slowest first.
  virtual Selection findRequests(const RequestSearch& search) const = 0;
  // About when a request with that id or trace id ended, kept or not, if the source remembers.
  virtual std::optional<Second> whenSeen(const std::string& /*id*/) const { return std::nullopt; }
  // The time that it has data for.
  virtual Period period() const = 0;
  // The coarsest of the data in this range: a second, a minute or an hour.
  virtual std::chrono::seconds resolution(Second /*since*/, Second /*until*/) const {
    return std::chrono::seconds(1);
  }
  // Of the weights that the selector matches.
  virtual Unit unit(const Selector& selector) const;
  // Why it has no data at all, if it knows.
  virtual std::string whyEmpty() const { return {}; }
  // Whether it can be asked for the measure in absence.h.
  virtual bool knowsAbsences() const { return false; }
};

}  // namespace hotframe
