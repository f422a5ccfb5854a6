#include "daemon/query/selection.h"

#include <fmt/format.h>

#include <set>
#include <span>

#include "daemon/profile/absence.h"
#include "daemon/profile/calls.h"
#include "daemon/profile/facts.h"
#include "daemon/query/gaps.h"
#include "daemon/query/overflow.h"
#include "daemon/store/profile_source.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/range_end.h"
#include "daemon/text/reader.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

std::string listOf(const std::set<std::string_view>& names) {
  constexpr std::size_t kListed = 10;
  std::string list;
  for (std::size_t listed = 0; const auto name : names) {
    if (listed == kListed) {
      return fmt::format("{} and {} more", list, names.size() - listed);
    }
    list += (listed++ == 0 ? "" : ", ") + quote(name);
  }
  return list;
}

std::string servicesIn(const Source& source) {
  const auto contexts =
      source.aggregate({}, {.contexts = true, .hosts = false, .histograms = false})
          .profile.dictionary.contexts;
  std::set<std::string_view> services;
  for (std::uint32_t i = 1; i < contexts.size(); ++i) {
    services.insert(contexts[ContextId{i}].service);
  }
  services.erase("");
  return services.empty() ? "" : " for " + listOf(services);
}

// Keeps the contexts that have the wanted value. If none does, says which values there are.
std::string narrow(std::vector<const Context*>& contexts, const std::string& what,
                   const std::optional<std::string>& wanted, auto valueOf) {
  if (!wanted) {
    return {};
  }
  std::set<std::string_view> others;
  std::erase_if(contexts, [&](const Context* context) {
    others.insert(valueOf(*context));
    return valueOf(*context) != *wanted;
  });
  if (!contexts.empty()) {
    return {};
  }
  others.erase("");
  return fmt::format(
      "no samples have the {} {}{}", what, quote(*wanted),
      others.empty() ? ", or any other" : ": there are samples for " + listOf(others));
}

std::string choiceAmongSamples(const Selector& selector) {
  std::vector<std::string> parts;
  if (selector.state) {
    parts.push_back(fmt::format("{} {}", optionForReader("time"), nameOf(*selector.state)));
  }
  for (const auto& pattern : selector.focus) {
    parts.push_back(optionForReader("focus") + " " + quote(pattern.text()));
  }
  for (const auto& pattern : selector.ignore) {
    parts.push_back(optionForReader("ignore") + " " + quote(pattern.text()));
  }
  return fmt::to_string(fmt::join(parts, forReader(" ", " and ")));
}

std::string whyNoSamples(const Source& source, const Selector& selector) {
  const auto period = source.period();
  if (period.empty()) {
    if (auto reason = source.whyEmpty(); !reason.empty()) {
      return reason;
    }
    return "there are no samples at all: PHP sends them once it has hotframe.so loaded and "
           "PERF_INTERVAL set, and runs for longer than that interval";
  }
  Selector wide{.since = selector.since,
                .until = selector.until,
                .measure = source.unit(selector).measure.empty() ? selector.measure : std::nullopt};
  Selection inRange;
  std::vector<const Context*> contexts;
  const auto list = [&](Grouping grouping) {
    inRange = source.aggregate(wide, grouping);
    contexts.clear();
    for (const auto& context : std::span(inRange.profile.dictionary.contexts.all()).subspan(1)) {
      contexts.push_back(&context);
    }
  };
  const auto host = std::ranges::find(selector.labels, kHostLabel, &Label::first);
  const bool hasHost = host != selector.labels.end();
  list({.contexts = true, .hosts = hasHost, .histograms = false, .onlyHosts = hasHost});
  const auto times =
      fmt::format("there is data from {} to {}", formatTime(period.first), formatTime(period.last));
  if (contexts.empty()) {
    return fmt::format("no samples in that time: {}{}; {}", times, servicesIn(source),
                       forReader("try --since", "choose another range"));
  }
  auto note = narrow(contexts, "service", selector.service,
                     [](const Context& c) -> std::string_view { return c.service; });
  if (note.empty() && hasHost) {
    note = narrow(contexts, "host label", host->second, [](const Context& c) { return c.host(); });
    wide.service = selector.service;
    wide.labels = {*host};
    list({.contexts = true, .histograms = false});
  }
  if (note.empty()) {
    note = narrow(contexts, "route", selector.route, [&](const Context& c) -> std::string_view {
      return selector.route && selector.matchesRoute(c) ? *selector.route : c.route;
    });
  }
  for (const auto& label : selector.labels) {
    if (note.empty()) {
      note = narrow(contexts, printable(label.first) + " label", label.second,
                    [&](const Context& c) { return c.label(label.first); });
    }
  }
  if (const auto measure = source.unit(selector).measure; note.empty() && !measure.empty()) {
    std::erase_if(contexts, [](const Context* c) { return c->measure == absenceMeasure(); });
    note = narrow(contexts, "measure", measure,
                  [](const Context& c) -> std::string_view { return c.measure.name; });
  }
  if (!note.empty()) {
    return joinNotes(period.last == Second{} ? note : note + "; " + times,
                     explainOverflow(source, selector));
  }
  if (!source.aggregate(selector, {}).profile.records.samples.empty()) {
    return {};
  }
  const auto all = source.aggregate(selector.withAllSamples(), {}).profile;
  if (all.records.samples.empty()) {
    return all.lost() > Amount{}
               ? forReader("all the time was lost: \"hotframe status\" gives the causes",
                           "all the time was lost: the overview gives the causes")
               : "no tick fell inside these requests: run more, or shorten the interval";
  }
  return fmt::format("none of the {} matches {}",
                     all.ticks() > 0 ? counted(all.ticks(), "sample") : "stacks",
                     choiceAmongSamples(selector));
}

std::vector<Pattern> parsePatterns(const Parameters& parameters, const std::string& name,
                                   std::size_t most) {
  const auto texts = parameters.all(name);
  if (texts.size() > most) {
    throw UsageError(fmt::format("{}: give at most {}", optionForReader(name), most));
  }
  std::vector<Pattern> patterns;
  for (const auto& text : texts) {
    try {
      patterns.emplace_back(text);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", optionForReader(name), error.what()));
    }
  }
  return patterns;
}

}  // namespace

Selector parseSelector(const Parameters& parameters) {
  const auto now = currentSecond();
  const auto since =
      parameters.parse("since", [&](const std::string& text) { return parseTime(text, now); })
          .value_or(Second::min());
  const auto end = [&](const std::string& text) { return parseEnd(text, since, now); };
  // A selector has room for one focus more, which an export of one function takes.
  constexpr std::size_t kMostFocused = 6;
  constexpr std::size_t kMostIgnored = 20;
  Selector selector{since,
                    parameters.parse("until", end).value_or(Second::max()),
                    parameters.get("service"),
                    parameters.get("route"),
                    parameters.pairs("label"),
                    std::nullopt,
                    parsePatterns(parameters, "focus", kMostFocused),
                    parsePatterns(parameters, "ignore", kMostIgnored),
                    parameters.get("measure").value_or(""),
                    isSwitchedOn(parameters, "own")};
  const auto state = parameters.choice("time", {"cpu", "blocked", "runnable", "wall"});
  if (state && *state < kStateNames.size()) {
    selector.state = static_cast<ThreadState>(*state);
  }
  if (selector.since > selector.until) {
    throw UsageError(fmt::format(
        "{} ({}) is later than {} ({})", forReader("--since", "the range's start"),
        formatTime(selector.since), forReader("--until", "its end"), formatTime(selector.until)));
  }
  return selector;
}

bool isSwitchedOn(const Parameters& parameters, std::string_view name) {
  return parameters.choice(name, {"0", "false", "1", "true"}).value_or(0) > 1;
}

std::size_t parseLimit(const Parameters& parameters) {
  const auto limit = parameters.parse("limit", parseCount).value_or(20);
  return limit == 0 ? std::numeric_limits<std::size_t>::max() : limit;
}

std::string explainNoSamples(const Source& source, const Selector& selector) {
  return joinNotes(whyNoSamples(source, selector), explainGaps(source, selector));
}

const char* explainNoRequests() {
  return forReader(
      "no request has ended: a script has requests only between hotframe_begin() and "
      "hotframe_end(), and another tool's file has none",
      "these samples belong to no request that has ended");
}

std::string explainCoarseEdges(const Source& source, const Selector& selector) {
  using std::chrono::seconds;
  const auto length =
      std::min(selector.until, currentSecond()) - std::max(selector.since, Second{});
  for (const auto edge : {selector.since, selector.until}) {
    if (edge == Second::min() || edge == Second::max()) {
      continue;
    }
    const auto step = source.resolution(edge - seconds(1), edge + seconds(1));
    if (step * 10 > length && edge.time_since_epoch() % step != seconds(0)) {
      return fmt::format("data of {} is kept in steps of {}, so the range really {} at {}",
                         formatTime(edge), formatSeconds(toSeconds(step)),
                         edge == selector.since ? "begins" : "ends",
                         formatTime(edge - edge.time_since_epoch() % step + step));
    }
  }
  return {};
}

std::string caveatsOf(const Source& source, const Selector& selector) {
  return joinNotes(
      joinNotes(explainCoarseEdges(source, selector), explainOverflow(source, selector)),
      explainGaps(source, selector));
}

std::string joinNotes(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + "; " + second;
}

StateSeconds splitWallTime(const RequestStats& stats, const StateSeconds& sampled) {
  const auto cpu = std::min(stats.cpu, stats.wall);
  const double waiting = toSeconds(stats.wall - cpu);
  const double sampledWaiting = sampled.blocked + sampled.runnable;
  const double runnable = sampledWaiting > 0 ? waiting * (sampled.runnable / sampledWaiting) : 0;
  return {toSeconds(cpu), waiting - runnable, runnable};
}

void addState(StateSeconds& sum, ThreadState state, Amount weight, const Unit& unit) {
  const std::array parts{&sum.cpu, &sum.blocked, &sum.runnable};
  *parts.at(indexOf(state)) += unit.amount(weight);
}

Selection findRealRequests(const Source& source, RequestSearch search) {
  for (const auto wanted = search.limit;; search.limit *= 4) {
    auto found = source.findRequests(search);
    auto& requests = found.profile.records.requests;
    const bool areAll = requests.size() < search.limit;
    std::erase_if(requests, [&](const Request& request) {
      return found.profile.dictionary.contexts[request.context].route.empty() &&
             (request.id.starts_with("process-") || request.id.starts_with("thread-"));
    });
    if (areAll || requests.size() >= wanted) {
      requests.resize(std::min(requests.size(), wanted));
      return found;
    }
  }
}

void keepSampledSteps(Profile& profile, bool own) {
  auto& dictionary = profile.dictionary;
  for (auto& request : profile.records.requests) {
    std::erase_if(request.steps, [&](const Step& step) {
      return callsIn(dictionary, step.stack) > 0 || factOf(step, dictionary);
    });
  }
  if (!own) {
    return;
  }
  // Each stack is a sample of a second of its own, which tells what has become of it.
  Profile stacks{dictionary};
  for (std::uint32_t i = 1; i < dictionary.stacks.size(); ++i) {
    stacks.records.samples.push_back({Second(std::chrono::seconds(i)), ContextId{1}, StackId{i}});
  }
  auto folded = ProfileSource(std::move(stacks))
                    .aggregate({.measure = std::nullopt, .own = true},
                               {.stacks = true, .step = std::chrono::seconds(1)})
                    .profile;
  std::vector<StackId> foldedOf(dictionary.stacks.size());
  for (const auto& sample : folded.records.samples) {
    foldedOf[sample.time.time_since_epoch().count()] = sample.stack;
  }
  for (auto& request : profile.records.requests) {
    for (auto& step : request.steps) {
      step.stack = foldedOf[indexOf(step.stack)];
    }
  }
  folded.dictionary.contexts = std::move(dictionary.contexts);
  dictionary = std::move(folded.dictionary);
}

}  // namespace hotframe
