// What the checks share: the totals that are read once for all of them, the list of what they find,
// and the words for routes and code.
#pragma once

#include <set>

#include "daemon/query/calls/call_source.h"
#include "daemon/query/findings/history.h"
#include "daemon/query/findings/thresholds.h"
#include "daemon/text/parameters.h"

namespace hotframe {

enum class Severity : std::uint8_t { kCost, kRegression, kFailure };

struct Suspect {
  std::string kind;
  Severity severity = Severity::kCost;
  double harm = 0;  // seconds, failures, errors or megabytes
  // Suspects of one kind and one cause become one finding, about the route with most harm.
  std::string cause;
  RouteKey route;
  std::string text;  // without its full stop
  std::map<std::string, double> figures;
  // Its route is filled in.
  Evidence evidence;
  // The sub-command with its words. It gains the route and the question's labels, unless it is
  // about one request.
  std::string command;
};

class Survey {
 public:
  Survey(const Source& asked, const Parameters& parameters);

  void add(Suspect suspect) { suspects_.push_back(std::move(suspect)); }
  // The heaviest first.
  std::vector<Finding> takeFindings();

  // Empty if the range has nothing of it.
  const RouteSum& sumOf(const RouteKey& key) const;
  bool has(const Measure& measure) const;
  // The question's labels, and the service and the route.
  Parameters parametersOf(const RouteKey& key) const;
  // "GET /cart", and "GET /cart in shop" if there are several services.
  std::string nameOf(const RouteKey& key) const;
  // "request to GET /cart" or "run of Import"
  std::string requestOf(const RouteKey& key) const;

  const Source& source;
  const Selector selector;
  CallSource calls;
  const std::map<RouteKey, RouteSum> routes;
  const History history;
  std::set<std::string> services;
  bool partial = false;

 private:
  Finding present(Suspect suspect, std::size_t otherRoutes) const;

  Parameters labels_;
  std::vector<Suspect> suspects_;
};

// Each adds the suspects of its kinds. The first returns the number of errors, and the last that of
// hosts.
std::uint64_t checkFailures(Survey& survey);
void checkNewErrors(Survey& survey);
void checkSlowdowns(Survey& survey);
void checkGrowth(Survey& survey);
void checkCalls(Survey& survey);
void checkCode(Survey& survey);
std::uint64_t checkCores(Survey& survey);

// Whether the time of its requests says anything. Those that mostly fail have a finding for that.
bool hasTellingRequests(const RouteRow& route);
// Without waiting for a core.
inline double busySeconds(const StateSeconds& states) { return states.cpu + states.blocked; }

// "request" or "job".
const char* nounOf(const RouteKey& key);
// Cut to a length that a sentence can hold.
std::string briefName(std::string_view name);
// "plugin", "theme" or "module" with its name. Both are empty for other code.
std::pair<std::string_view, std::string_view> extensionOf(std::string_view file);
// Its name, or the file of a closure.
std::string functionInWords(const std::string& name, const std::string& file);
// "the plugin seo" for such code, and otherwise the function.
std::string authorOf(const CodePlace& place);
// "exception App\Declined" or "warning E_WARNING".
std::string errorInWords(const ErrorPlace& error);
std::string wholePercent(double share);
// "lines NAME --file FILE"
std::string linesCommandOf(const CodePlace& place);

}  // namespace hotframe
