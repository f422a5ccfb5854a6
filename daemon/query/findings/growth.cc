// Workers whose memory keeps growing.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/query/errors/request_facts.h"
#include "daemon/query/findings/survey.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

using thresholds::kGrowing;

constexpr const char* kRetained = "retained";

// Jobs that fill a cache, or that have a process each, also end with more than they began with. In
// a leak most jobs do, and each of a process's peaks lies above its earlier ones.
bool growsWithinProcesses(Survey& survey, const RouteKey& route, double bytesEach) {
  auto selector = parseSelector(survey.parametersOf(route));
  selector.since = survey.selector.since;
  selector.until = survey.selector.until;
  auto [profile, partial, subset] =
      findRealRequests(survey.source, {.selector = selector, .limit = 2000});
  survey.partial = survey.partial || partial;
  auto& jobs = profile.records.requests;
  std::ranges::stable_sort(jobs, {}, &Request::start);

  std::map<std::pair<std::string_view, std::uint32_t>, std::vector<double>> peaks;
  std::size_t grown = 0;
  double pairs = 0;
  double rises = 0;
  double largestRise = 0;
  for (const auto& job : jobs) {
    RequestRow row;
    addLeadingFacts(job, profile.dictionary, row);
    grown += static_cast<double>(row.memoryGrowthBytes) >= kGrowing.shareOfMean * bytesEach ? 1 : 0;
    auto& earlier = peaks[{profile.dictionary.contexts[job.context].host(), job.pid}];
    const auto peak = static_cast<double>(job.peakMemoryBytes);
    for (const double other : earlier) {
      ++pairs;
      rises += peak > other ? 1 : 0;
      largestRise = std::max(largestRise, peak - other);
    }
    earlier.push_back(peak);
  }
  return 2 * grown > jobs.size() && pairs >= kGrowing.pairs &&
         rises >= kGrowing.shareOfPairs * pairs && largestRise >= kGrowing.bytesInOneProcess;
}

// The own line that made most of what is alive.
std::optional<CodePlace> retainingPlace(Survey& survey, const RouteKey& route) {
  auto parameters = survey.parametersOf(route);
  const auto& range = survey.history.selector;
  parameters.add(
      "since",
      std::to_string(std::max(range.since, survey.selector.since).time_since_epoch().count()));
  parameters.add("until", std::to_string(range.until.time_since_epoch().count()));
  parameters.add("measure", kRetained);
  parameters.add("own", "1");
  parameters.add("limit", "1");
  const auto answer = top(survey.source, parameters);
  if (answer.rows.empty() || answer.rows[0].selfSeconds < answer.totalSeconds / 2) {
    return std::nullopt;
  }
  return CodePlace{answer.rows[0].name, answer.rows[0].file, answer.rows[0].line};
}

void addGrowing(Survey& survey, const RouteKey& route, const std::string& text,
                std::map<std::string, double> figures) {
  const auto place = retainingPlace(survey, route);
  const double megabytes = figures.at("growth_bytes") / 1e6;
  survey.add({.kind = "growing_worker",
              .severity = Severity::kRegression,
              .harm = megabytes,
              .cause = place ? place->name : fmt::to_string(fmt::join(route, " ")),
              .route = route,
              .text = text + (place ? ", most of it from " + authorOf(*place) : ""),
              .figures = std::move(figures),
              .evidence = {.view = "memory", .place = place, .measure = kRetained},
              .command = "top --measure retained --own"});
}

std::string sizeText(double bytes) { return formatAmount(bytes, "bytes"); }

void checkJobs(Survey& survey) {
  std::map<std::string, double> byService;
  for (const auto& [route, sum] : survey.routes) {
    byService[route[0]] += sum.row.memoryGrowthBytes;
  }
  for (const auto& [route, sum] : survey.routes) {
    const auto jobs = static_cast<double>(sum.row.requests);
    const double bytes = sum.row.memoryGrowthBytes;
    if (jobs >= kGrowing.jobs && bytes >= kGrowing.bytes &&
        byService[route[0]] >= kGrowing.shareKept * bytes &&
        growsWithinProcesses(survey, route, bytes / jobs)) {
      addGrowing(survey, route,
                 fmt::format("{} makes its worker grow by {} with each {}, and by {} in {} of them",
                             survey.nameOf(route), sizeText(bytes / jobs), nounOf(route),
                             sizeText(bytes), formatAmount(jobs, "")),
                 {{"growth_bytes", bytes}, {"each_bytes", bytes / jobs}, {"jobs", jobs}});
    }
  }
}

struct Holding {
  double byteSeconds = 0;
  double threadSeconds = 0;
};

// Retained bytes add up over processes, and so does sampled time. Their ratio is a process's mean
// size, however many there are.
void checkScript(Survey& survey, const std::string& service,
                 const std::map<Second, Holding>& steps) {
  const auto first = steps.begin()->first;
  const auto length = steps.rbegin()->first + survey.history.step - first;
  std::array<Holding, 4> quarters{};
  for (const auto& [time, holding] : steps) {
    auto& quarter = quarters.at(4 * (time - first) / length);
    quarter.byteSeconds += holding.byteSeconds;
    quarter.threadSeconds += holding.threadSeconds;
  }
  const auto seconds = static_cast<double>(length.count());
  const auto sizeIn = [&](int i) {
    return quarters.at(i).byteSeconds / quarters.at(i).threadSeconds;
  };
  // A worker that waits for jobs is not sampled, and so cannot be counted.
  if (seconds < kGrowing.seconds ||
      std::ranges::min(quarters, {}, &Holding::threadSeconds).threadSeconds < seconds / 8) {
    return;
  }
  const double bytes = sizeIn(3) - sizeIn(0);
  const double leastRise =
      std::min({sizeIn(1) - sizeIn(0), sizeIn(2) - sizeIn(1), sizeIn(3) - sizeIn(2)});
  if (bytes >= kGrowing.bytesOfScript && leastRise >= kGrowing.shareInEachQuarter * bytes) {
    addGrowing(survey, {service},
               fmt::format("A process of {} has grown steadily, from {} to {} within {}",
                           briefName(service), sizeText(sizeIn(0)), sizeText(sizeIn(3)),
                           formatSeconds(seconds)),
               {{"growth_bytes", bytes}, {"over_seconds", seconds}});
  }
}

void checkScripts(Survey& survey) {
  const auto& totals = survey.calls.totals();
  std::map<std::string, std::map<Second, Holding>> services;
  for (const auto& context : totals.dictionary.contexts.all()) {
    if (context.measure.name == kRetained) {
      services.try_emplace(context.service);
    }
  }
  for (const auto& total : totals.records.requestTotals) {
    services.erase(totals.dictionary.contexts[total.context].service);
  }
  for (auto& [service, steps] : services) {
    auto selector = survey.history.selector;
    selector.since = std::max(selector.since, survey.selector.since);
    selector.service = service;
    selector.measure = std::nullopt;
    const auto found = survey.source.aggregate(
        selector,
        {.contexts = true, .step = survey.history.step, .hosts = false, .histograms = false});
    survey.partial = survey.partial || found.partial;
    for (const auto& sample : found.profile.records.samples) {
      const auto& measure = found.profile.dictionary.contexts[sample.context].measure;
      steps[sample.time].byteSeconds += measure.name == kRetained ? sample.weight.real() : 0;
      steps[sample.time].threadSeconds += measure.isTime() ? toSeconds(sample.weight) : 0;
    }
    if (!steps.empty()) {
      checkScript(survey, service, steps);
    }
  }
}

}  // namespace

void checkGrowth(Survey& survey) {
  checkJobs(survey);
  checkScripts(survey);
}

}  // namespace hotframe
