// The requests that were kept whole: the list of them, and one's timeline.
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "daemon/profile/method.h"
#include "daemon/query/calls/call_rows.h"
#include "daemon/query/errors/request_facts.h"
#include "daemon/query/gaps.h"
#include "daemon/query/named_request.h"
#include "daemon/query/overflow.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/store/profile_source.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

constexpr std::size_t kMaxSpans = 200'000;

RequestRow present(const Request& request, const Dictionary& dictionary) {
  const auto& context = dictionary.contexts[request.context];
  std::map<std::string, std::string> labels(context.labels.begin(), context.labels.end());
  labels.erase(kMethodLabel);
  RequestRow row{request.id,
                 context.service,
                 context.route,
                 request.method,
                 request.status,
                 request.pid,
                 toUnixTime(request.start),
                 toSeconds(request.wall),
                 toSeconds(request.cpu),
                 request.peakMemoryBytes,
                 std::move(labels),
                 std::string(nameOf(request.outcome()))};
  row.key = keyOf(request);
  row.traceId = request.traceId;
  row.spanId = request.spanId;
  addLeadingFacts(request, dictionary, row);
  return row;
}

// "503" or "5xx".
std::pair<std::uint32_t, std::uint32_t> parseStatuses(std::string_view text) {
  const auto withDigit = [&](const char* digit) {
    std::uint32_t status = 0;
    const auto digits = absl::StrReplaceAll(std::string(text), {{"x", digit}, {"X", digit}});
    return absl::SimpleAtoi(digits, &status) ? status : 0;
  };
  const std::pair range(withDigit("0"), withDigit("9"));
  const auto width = range.second - range.first;
  if (range.first < 100 || range.second > Request::kHighestStatus ||
      (width != 0 && width != 9 && width != 99)) {
    throw UsageError(quote(text) +
                     " is no HTTP status: give one such as 503, or a class such as 5xx");
  }
  return range;
}

RequestSearch parseSearch(const Parameters& parameters) {
  RequestSearch search{
      .selector = parseSelector(parameters),
      .slowerThan = parameters.parse("slower-than", parseDuration).value_or(Duration{}),
      .limit = parseLimit(parameters)};
  if (const auto outcome =
          parameters.choice("outcome", {kOutcomeNames.begin(), kOutcomeNames.end()})) {
    search.outcome = static_cast<Outcome>(*outcome);
  }
  search.statuses = parameters.parse("status", parseStatuses).value_or(search.statuses);
  return search;
}

// Two steps are in the same call if the same stack, lines included, called the same function.
bool sameCall(const Frame& a, const Frame& b) {
  return a.caller == b.caller && a.function == b.function;
}

void addSpans(const Request& request, const Dictionary& dictionary, TimelineAnswer& answer) {
  std::vector<std::pair<Frame, std::size_t>> open;  // by depth, with the position of its span
  // A step begins at its first tick, which may be too late for the rest to fit into the request.
  auto latestStart = request.wall;
  for (const auto& step : request.steps) {
    latestStart -= step.weight;
  }
  for (const auto& step : request.steps) {
    const auto start = std::min(step.start - request.start, latestStart);
    latestStart += step.weight;
    if (answer.spans.size() >= kMaxSpans) {
      answer.omittedSeconds += toSeconds(step.weight);
      continue;
    }
    std::uint32_t depth = 0;
    for (const auto stack : dictionary.path(step.stack)) {
      const auto& frame = dictionary.stacks[stack];
      if (depth >= open.size() || !sameCall(open[depth].first, frame)) {
        open.resize(depth);
        open.emplace_back(frame, answer.spans.size());
        answer.spans.push_back(
            {depth, dictionary.leaf(stack).name, dictionary.leaf(frame.caller).file,
             dictionary.stacks[frame.caller].line, std::max(0.0, toSeconds(start))});
      }
      auto& span = answer.spans[open[depth++].second];
      span.wallSeconds += toSeconds(step.weight);
      addState(span.states, step.state, step.weight);
    }
    open.resize(depth);
    answer.sampledSeconds += toSeconds(step.weight);
  }
}

void addCalls(const Request& request, const Dictionary& dictionary, TimelineAnswer& answer) {
  CallRows rows;
  for (const auto& step : request.steps) {
    if (const auto count = callsIn(dictionary, step.stack);
        count > 0 && !isError(dictionary.leaf(step.stack))) {
      auto call = describeCall(dictionary, step.stack);
      call.calls = count;
      call.totalSeconds = toSeconds(step.weight);
      rows.add(call);
      answer.callSteps.push_back({std::max(0.0, toSeconds(step.start - request.start)), call});
    }
  }
  std::ranges::stable_sort(answer.callSteps, {}, &CallStep::startSeconds);
  answer.calls = rows.take();
}

std::vector<FunctionTotal> functionTotals(Profile profile) {
  const auto& request = profile.records.requests.front();
  for (const auto& step : request.steps) {
    profile.records.samples.push_back({{}, request.context, step.stack, {}, {}, step.weight});
  }
  const auto times = ProfileSource(profile).functionTimes({});
  std::vector<FunctionTotal> totals;
  for (const auto& time : times.functions) {
    const auto& function = times.profile.dictionary.functions[time.function];
    totals.push_back({{function.name, function.file, function.firstLine},
                      toSeconds(time.self),
                      toSeconds(time.total)});
  }
  std::ranges::sort(totals, [](const FunctionTotal& a, const FunctionTotal& b) {
    return std::tie(b.selfSeconds, b.totalSeconds, a.function) <
           std::tie(a.selfSeconds, a.totalSeconds, b.function);
  });
  return totals;
}

}  // namespace

RequestsAnswer requests(const Source& source, const Parameters& parameters) {
  const auto search = parseSearch(parameters);
  const auto [profile, partial, subset] = findRealRequests(source, search);
  RequestsAnswer answer{{partial}};
  for (const auto& request : profile.records.requests) {
    answer.rows.push_back(present(request, profile.dictionary));
  }
  if (answer.rows.empty()) {
    auto slowest = search;
    slowest.slowerThan = {};
    slowest.limit = 1;
    const auto any = findRealRequests(source, slowest).profile.records;
    if (!any.requests.empty()) {
      answer.note = "no request was that slow: the slowest took " +
                    formatSeconds(toSeconds(any.requests.front().wall));
    } else if (const auto counts = routes(source, parameters); counts.rows.empty()) {
      answer.note = counts.note;
      return answer;
    } else {
      answer.note = "none of the requests that were kept matches: try a wider range or filter";
    }
  } else {
    answer.note = explainOverflow(source, search.selector);
  }
  answer.note = joinNotes(answer.note, explainGaps(source, search.selector));
  return answer;
}

TimelineAnswer timeline(const Source& source, const Parameters& parameters) {
  auto [profile, partial, subset] = findNamedRequests(source, parameters.get("id").value_or(""));
  auto& found = profile.records.requests;
  const auto& request = found.front();
  TimelineAnswer answer{
      {partial}, present(request, profile.dictionary), 0, toSeconds(request.omitted)};
  for (const auto& other : std::span(found).subspan(1)) {
    answer.others.push_back(present(other, profile.dictionary));
  }
  if (found.size() == kMostNamesakes) {
    answer.note =
        fmt::format("only the {} slowest requests with that id are listed", kMostNamesakes);
  }
  found.resize(1);
  addCalls(request, profile.dictionary, answer);
  addFacts(request, profile.dictionary, answer);
  keepSampledSteps(profile, isSwitchedOn(parameters, "own"));
  addSpans(request, profile.dictionary, answer);
  answer.functions = functionTotals(std::move(profile));
  if (answer.spans.empty()) {
    answer.note = joinNotes(answer.note, "no tick fell inside this request, so it has no timeline");
  }
  return answer;
}

}  // namespace hotframe
