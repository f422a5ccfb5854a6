// Statements and outbound calls: all of them, or those that a request repeats.
#include <fmt/core.h>

#include "daemon/query/calls/call_rows.h"
#include "daemon/query/calls/call_source.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

// Fewer equal calls in a request are rarely a loop.
constexpr std::uint32_t kLeastRepeats = 5;

class CallQuery {
 public:
  CallQuery(const Source& source, const Parameters& parameters)
      : source_(source), selector_(parseSelector(parameters)) {
    if (const auto kind = parameters.choice("kind", {"sql", "http", "cache"})) {
      kind_ = kCallKinds.at(*kind);
    }
    for (const auto& total : calls_.totals().records.requestTotals) {
      addTo(answer.requests, total.stats.count);
    }
    addHeadline();
  }

  void addTotals(CallRows& rows) {
    for (const auto kind : kCallKinds) {
      if (kind_.value_or(kind) != kind) {
        continue;
      }
      const auto profile = read(callTimeMeasure(kind));
      for (const auto& sample : profile.records.samples) {
        auto row = totalOfCalls(profile.dictionary, sample);
        row.mostPerRequest = answer.requests > 0 ? 1 : 0;
        rows.add(row);
      }
    }
  }

  void addErrorsAndRepeats(CallRows& rows) {
    const auto failed = read(failedCallsMeasure());
    for (const auto& sample : failed.records.samples) {
      rows.addErrors(describeCall(failed.dictionary, sample.stack), sample.ticks);
    }
    const auto repeated = read(repeatedCallsMeasure());
    for (const auto& sample : repeated.records.samples) {
      rows.noteRepeats(describeCall(repeated.dictionary, sample.stack),
                       callsIn(repeated.dictionary, sample.stack));
    }
  }

  void addRepeated(CallRows& rows) {
    const auto profile = read(repeatedCallsMeasure(), /*byContext=*/true);
    for (const auto& sample : profile.records.samples) {
      if (callsIn(profile.dictionary, sample.stack) >= kLeastRepeats) {
        rows.add(repeatOfCalls(profile.dictionary, sample));
      }
    }
  }

  std::string whyEmpty() const {
    if (answer.calls > 0) {
      return fmt::format("no request or job made the same call {} times or more", kLeastRepeats);
    }
    const auto note = explainNoSamples(source_, selector_.withAllSamples());
    return !note.empty()
               ? note
               : fmt::format("no {}calls {}", kind_ ? std::string(nameOf(*kind_)) + " " : "",
                             selector_.choosesAmongSamples()
                                 ? "match: a call has only its caller and its built-in function "
                                   "as frames, and its time is blocked"
                                 : "were made: release 0.1.0 and other tools do not count them");
  }

  std::string caveats() const { return caveatsOf(source_, selector_); }

  CallsAnswer answer;

 private:
  void addHeadline() {
    for (const auto kind : kCallKinds) {
      if (kind_.value_or(kind) == kind) {
        const auto sums = calls_.sumsOf(callTimeMeasure(kind));
        addTo(answer.calls, sums.ticks());
        answer.totalSeconds += toSeconds(sums.sampled());
        answer.lostSeconds += toSeconds(sums.lost());
      }
    }
  }

  Profile read(const Measure& measure, bool byContext = false) {
    auto profile = calls_.stacksOf(measure, byContext);
    answer.partial = calls_.partial();
    std::erase_if(profile.records.samples, [&](const Sample& sample) {
      return kind_ && callKindOf(profile.dictionary.leaf(sample.stack)) != kind_;
    });
    return profile;
  }

  const Source& source_;
  const Selector selector_;
  CallSource calls_{source_, selector_};
  std::optional<CallKind> kind_;
};

}  // namespace

CallsAnswer calls(const Source& source, const Parameters& parameters) {
  const auto limit = parseLimit(parameters);
  CallQuery query(source, parameters);
  CallRows rows;
  if (isSwitchedOn(parameters, "repeated")) {
    query.addRepeated(rows);
  } else {
    query.addTotals(rows);
    query.addErrorsAndRepeats(rows);
  }
  auto& answer = query.answer;
  answer.rows = rows.take();
  answer.rowCount = answer.rows.size();
  answer.rows.resize(std::min(limit, answer.rows.size()));
  answer.note = answer.rows.empty() ? query.whyEmpty() : query.caveats();
  return std::move(answer);
}

}  // namespace hotframe
