// What queries read from: a store or a recording. A source does the choosing and the adding up
// itself, so that a database can do that work.
#pragma once

#include "daemon/profile/projections/code_row.h"
#include "daemon/store/selector.h"

namespace hotframe {

class Projection;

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
  // Whether the answer has the speeds. Like losses, they have no stack or state.
  bool speeds = false;
  // This gets the stacks, whatever the answer keeps of them.
  Projection* projection = nullptr;
};

struct RequestSearch {
  Selector selector;
  std::optional<std::string> id;
  Duration slowerThan{};
  std::size_t limit = 0;
  // Without them, a request has only its leading facts for steps.
  bool timelines = false;
  std::optional<Outcome> outcome;
  // Both ends are included.
  std::pair<std::uint32_t, std::uint32_t> statuses{0, UINT32_MAX};
};

struct Selection {
  Profile profile;
  // Some data could not be read.
  bool partial = false;
};

// The profile is that of `aggregate` with nothing kept apart, and may lack its histograms. Its
// dictionary has the functions.
struct FunctionTimes : Selection {
  std::vector<CodeRow> functions;  // each once, in no order
};

// What one question may take before it is refused.
struct QueryLimits {
  std::chrono::milliseconds time = std::chrono::minutes(5);
  std::size_t bytes = std::size_t{1} << 30;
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
