#include "daemon/query/findings/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/profile/method.h"
#include "daemon/query/findings/commands.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"
#include "proto/cut_text.h"
#include "proto/package.h"

namespace hotframe {
namespace {

std::string withMethod(const RouteKey& key) {
  const auto& [service, route, method] = key;
  return method.empty() || splitMethod(route).first == method ? route : method + " " + route;
}

}  // namespace

Survey::Survey(const Source& asked, const Parameters& parameters)
    : source(asked),
      selector(parseSelector(parameters).withAllSamples()),
      calls(source, selector),
      routes(sumRoutes(calls.totals())),
      history(source, selector),
      partial(history.partial) {
  for (const auto& [key, sum] : routes) {
    services.insert(key[0]);
  }
  for (const auto& label : parameters.all("label")) {
    labels_.add("label", label);
  }
}

const RouteSum& Survey::sumOf(const RouteKey& key) const {
  static const RouteSum kNothing;
  const auto found = routes.find(key);
  return found != routes.end() ? found->second : kNothing;
}

bool Survey::has(const Measure& measure) const {
  return std::ranges::count(calls.totals().dictionary.contexts.all(), measure, &Context::measure) >
         0;
}

Parameters Survey::parametersOf(const RouteKey& key) const {
  auto parameters = labels_;
  if (!key[0].empty() || selector.service) {
    parameters.add("service", key[0].empty() ? *selector.service : key[0]);
  }
  if (!key[1].empty() || selector.route) {
    parameters.add("route", key[1].empty() ? *selector.route : withMethod(key));
  }
  return parameters;
}

std::string Survey::nameOf(const RouteKey& key) const {
  return key[1].empty()
             ? briefName(key[0])
             : briefName(withMethod(key)) + (services.size() > 1 ? " in " + briefName(key[0]) : "");
}

std::string Survey::requestOf(const RouteKey& key) const {
  return (key[2].empty() ? "run of " : "request to ") + nameOf(key);
}

Finding Survey::present(Suspect suspect, std::size_t otherRoutes) const {
  constexpr std::array kSeverities{"cost", "regression", "failure"};
  const double size = std::log1p(std::max(0.0, suspect.harm));
  auto& evidence = suspect.evidence;
  evidence.service = suspect.route[0];
  evidence.route = suspect.route[1];
  evidence.method = suspect.route[2];
  if (evidence.place && evidence.package.empty()) {
    evidence.package = extensionOf(evidence.place->file).second;
  }
  if (otherRoutes > 0) {
    suspect.text += fmt::format(" (the same on {})", counted(otherRoutes, "other route"));
    suspect.figures["other_routes"] = static_cast<double>(otherRoutes);
  }
  // A sentence that begins with a name keeps that name's spelling.
  if (suspect.text.starts_with("the ")) {
    suspect.text[0] = 'T';
  }
  return {suspect.kind,
          suspect.text + ".",
          std::move(suspect.figures),
          indexOf(suspect.severity) + size / (1 + size),
          kSeverities.at(indexOf(suspect.severity)),
          "hotframe " + suspect.command +
              (evidence.view == "request" ? "" : shellOptions(parametersOf(suspect.route))),
          std::move(evidence)};
}

std::vector<Finding> Survey::takeFindings() {
  struct Alike {
    Suspect worst;
    std::set<RouteKey> routes;
  };
  std::ranges::stable_sort(suspects_, std::greater(), &Suspect::harm);
  std::map<std::pair<std::string, std::string>, Alike> causes;
  for (const auto& suspect : std::exchange(suspects_, {})) {
    const auto [at, isNew] = causes.try_emplace({suspect.kind, suspect.cause}, Alike{suspect});
    at->second.worst.harm += isNew ? 0 : suspect.harm;
    at->second.routes.insert(suspect.route);
  }
  std::vector<Finding> found;
  found.reserve(causes.size());
  for (auto& [cause, alike] : causes) {
    found.push_back(present(std::move(alike.worst), alike.routes.size() - 1));
  }
  std::ranges::stable_sort(found, std::greater(), &Finding::weight);
  return found;
}

bool hasTellingRequests(const RouteRow& route) {
  return static_cast<double>(route.requests) >= thresholds::kRequests &&
         route.errors <= route.requests / 2;
}

const char* nounOf(const RouteKey& key) { return key[2].empty() ? "job" : "request"; }

std::string briefName(std::string_view name) {
  constexpr std::size_t kLongest = 120;
  const auto kept = cutText(name, kLongest);
  return fmt::format("{}{}", kept, kept.size() < name.size() ? "..." : "");
}

std::pair<std::string_view, std::string_view> extensionOf(std::string_view file) {
  switch (const auto found = package::of(file); found.kind) {
    case package::Kind::kPlugin:
      return {"plugin", found.name};
    case package::Kind::kTheme:
      return {"theme", found.name};
    case package::Kind::kModule:
      return {"module", found.name};
    default:
      return {};
  }
}

std::string functionInWords(const std::string& name, const std::string& file) {
  return name.find("{closure") != std::string::npos ? "the code in " + briefName(file)
                                                    : briefName(name);
}

std::string authorOf(const CodePlace& place) {
  const auto [kind, name] = extensionOf(place.file);
  return kind.empty() ? functionInWords(place.name, place.file)
                      : fmt::format("the {} {}", kind, briefName(name));
}

std::string errorInWords(const ErrorPlace& error) {
  return fmt::format(
      "{} {}{}", error.kind == "fatal" ? "fatal error" : briefName(error.kind),
      briefName(error.name),
      error.function.empty() ? "" : " from " + functionInWords(error.function, error.file));
}

std::string wholePercent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string linesCommandOf(const CodePlace& place) {
  return "lines " + shellWord(place.name) + shellOptions({{"file", place.file}});
}

}  // namespace hotframe
