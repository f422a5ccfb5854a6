// Time by state, losses, and requests with their latency and memory over a range, in equal steps.
#include <algorithm>

#include "daemon/query/selection.h"
#include "daemon/query/views/views.h"
#include "daemon/text/quantity.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// A round step that gives a chart at most about 360 columns, and that no compacted data straddles.
std::chrono::seconds activityStep(std::chrono::seconds length, std::chrono::seconds resolution) {
  using std::chrono::seconds;
  constexpr int kMostSteps = 360;
  const auto least = std::max(resolution, (length + seconds(kMostSteps - 1)) / kMostSteps);
  for (const int step : {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600}) {
    if (seconds(step) >= least) {
      return seconds(step);
    }
  }
  return std::chrono::ceil<std::chrono::days>(least);
}

// Compacted data is in a range if its step begins there, so an edge moves to the end of that step.
double edgeOfData(const Source& source, Second edge, Second inside) {
  const auto step = source.resolution(inside, inside + std::chrono::seconds(1));
  return toUnixTime(edge + (step - edge.time_since_epoch() % step) % step);
}

void addActivityLosses(const Profile& profile, const Unit& unit, ActivityAnswer& answer) {
  std::map<std::string_view, LossRow> causes;
  for (const auto& loss : profile.records.losses) {
    const auto& info = describe(loss.cause);
    auto& row = causes[info.name];
    row.cause = info.name;
    row.meaning = info.meaning;
    row.seconds += unit.amount(loss.weight);
    addTo(row.requests, loss.requests);
  }
  for (auto& [name, row] : causes) {
    answer.losses.push_back(std::move(row));
  }
}

RequestSummary summaryOf(const RequestStats& stats) {
  return {stats.count,
          stats.errors,
          toSeconds(stats.percentile(0.5)),
          toSeconds(stats.percentile(0.95)),
          toSeconds(stats.percentile(0.99)),
          stats.peakMemoryBytes};
}

void addRequestSteps(const std::vector<RequestStats>& byStep, ActivityAnswer& answer) {
  RequestStats whole;
  auto& steps = answer.steps;
  for (const auto& stats : byStep) {
    whole.merge(stats);
    const auto summary = summaryOf(stats);
    const auto ifAny = [&](auto value) {
      return stats.count > 0 ? std::optional(value) : std::nullopt;
    };
    steps.requests.push_back(summary.requests);
    steps.failed.push_back(summary.failed);
    steps.p50Seconds.push_back(ifAny(summary.p50Seconds));
    steps.p95Seconds.push_back(ifAny(summary.p95Seconds));
    steps.p99Seconds.push_back(ifAny(summary.p99Seconds));
    steps.peakMemoryBytes.push_back(ifAny(summary.peakMemoryBytes));
  }
  answer.whole = summaryOf(whole);
}

}  // namespace

ActivityAnswer activity(const Source& source, const Parameters& parameters) {
  using namespace std::chrono_literals;
  const auto asked = parseSelector(parameters);
  const auto unit = source.unit(asked);
  ActivityAnswer answer{{}, unit.name, unit.isLevel};

  // Only as far as there is data, so that a young daemon's chart is not a sliver.
  const auto period = source.period();
  auto selector = asked;
  selector.since = std::max(asked.since, period.first);
  selector.until = std::min(asked.until, period.last + 1s);
  if (selector.since >= selector.until) {
    answer.note = explainNoSamples(source, asked);
    return answer;
  }
  auto step = activityStep(selector.until - selector.since,
                           source.resolution(selector.since, selector.until));
  const auto [profile, partial, subset] = source.aggregate(selector, {.step = step});
  step = std::max(step, subset.step);
  const auto start = selector.since - selector.since.time_since_epoch() % step;
  const auto count = (selector.until - 1s - start) / step + 1;
  const auto stepOf = [&](Second time) {
    return std::clamp<std::int64_t>((time - start) / step, 0, count - 1);
  };

  answer.partial = partial;
  answer.start = start.time_since_epoch().count();
  answer.stepSeconds = step.count();
  answer.since = edgeOfData(source, selector.since, selector.since);
  answer.until = edgeOfData(source, selector.until, selector.until - 1s);
  const std::vector<double> zeros(count);
  auto& steps = answer.steps = {zeros, zeros, zeros, zeros};
  const std::array byState{&steps.cpu, &steps.blocked, &steps.runnable};
  for (const auto& sample : profile.records.samples) {
    (*byState.at(indexOf(sample.state)))[stepOf(sample.time)] += unit.amount(sample.weight);
  }
  for (const auto& loss : profile.records.losses) {
    steps.lost[stepOf(loss.time)] += unit.amount(loss.weight);
  }
  std::vector<RequestStats> requests(count);
  for (const auto& total : profile.records.requestTotals) {
    requests[stepOf(total.time)].merge(total.stats);
  }
  addRequestSteps(requests, answer);
  addActivityLosses(profile, unit, answer);
  if (profile.records.samples.empty()) {
    answer.note = explainNoSamples(source, asked);
  }
  return answer;
}

}  // namespace hotframe
