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

// A job that fills a cache, or that has a process to itself, also ends with more than it began
// with. In a leak the same process does so again, from a higher level.
bool growsInOneProcess(Survey& survey, const RouteKey& route, double bytesEach) {
  auto selector = parseSelector(survey.parametersOf(route));
  selector.since = survey.selector.since;
  selector.until = survey.selector.until;
  auto [profile, partial, subset] =
      findRealRequests(survey.source, {.selector = selector, .limit = 2000});
  survey.partial = survey.partial || partial;
  std::ranges::sort(profile.records.requests, {}, &Request::start);
  std::map<std::pair<std::string_view, std::uint32_t>, std::uint64_t> firstPeaks;
  return std::ranges::any_of(profile.records.requests, [&, &names = profile.dictionary](
                                                           const Request& job) {
    const auto first =
        firstPeaks.try_emplace({names.contexts[job.context].host(), job.pid}, job.peakMemoryBytes)
            .first->second;
    RequestRow row;
    addLeadingFacts(job, names, row);
    return static_cast<double>(row.memoryGrowthBytes) >= bytesEach / 2 &&
           static_cast<double>(job.peakMemoryBytes) >=
               static_cast<double>(first) + kGrowing.bytesInOneProcess;
  });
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
  survey.add({.kind = "growing_worker",
              .severity = Severity::kRegression,
              .harm = figures.at("growth_bytes") / 1e6,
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
        growsInOneProcess(survey, route, bytes / jobs)) {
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
