// The values for the page's pickers.
#include <algorithm>
#include <set>

#include "daemon/profile/absence.h"
#include "daemon/query/selection.h"
#include "daemon/query/views/views.h"

namespace hotframe {
namespace {

using ChoiceWeights = std::map<std::string_view, Amount>;

std::vector<Choice> heaviestChoicesFirst(const ChoiceWeights& weights, const Unit& unit) {
  std::vector<Choice> list;
  for (const auto& [value, weight] : weights) {
    if (!value.empty()) {
      list.push_back({std::string(value), unit.amount(weight)});
    }
  }
  std::stable_sort(list.begin(), list.end(),
                   [](const Choice& a, const Choice& b) { return a.amount > b.amount; });
  return list;
}

std::vector<Amount> weightsByContext(const Profile& profile) {
  std::vector<Amount> weights(profile.dictionary.contexts.size());
  for (const auto& sample : profile.records.samples) {
    addTo(weights[indexOf(sample.context)], sample.weight);
  }
  return weights;
}

}  // namespace

// Each picker offers what the other pickers' choices leave, so that its own can be changed.
ChoicesAnswer choices(const Source& source, const Parameters& parameters) {
  auto selector = parseSelector(parameters);
  // Hosts are asked for apart, so that they are not multiplied by the routes.
  const auto isHost = [](const Label& label) { return label.first == kHostLabel; };
  Selector ofHost{.since = selector.since, .until = selector.until, .measure = std::nullopt};
  std::ranges::copy_if(selector.labels, std::back_inserter(ofHost.labels), isHost);
  std::erase_if(selector.labels, isHost);
  const auto selection =
      source.aggregate(ofHost, {.contexts = true, .hosts = false, .histograms = false});
  const auto hosts = source.aggregate(
      {selector.since, selector.until, selector.service, selector.route, selector.labels},
      {.contexts = true, .histograms = false, .onlyHosts = true});
  const auto& contexts = selection.profile.dictionary.contexts;
  const auto weights = weightsByContext(selection.profile);

  std::set<std::string> measures;
  ChoiceWeights services;
  ChoiceWeights routes;
  std::map<std::string_view, ChoiceWeights> labels;
  for (std::uint32_t i = 1; i < contexts.size(); ++i) {
    const auto& context = contexts[ContextId{i}];
    const bool serviceFits = !selector.service || context.service == *selector.service;
    const bool routeFits = selector.matchesRoute(context);
    const auto labelsFitBut = [&](const std::string* key) {
      return std::all_of(selector.labels.begin(), selector.labels.end(), [&](const Label& label) {
        return (key != nullptr && label.first == *key) ||
               context.label(label.first) == label.second;
      });
    };
    if (serviceFits && routeFits && labelsFitBut(nullptr) && context.measure != absenceMeasure()) {
      measures.insert(context.measure.name);
    }
    if (!context.measure.isTime()) {
      continue;
    }
    if (routeFits && labelsFitBut(nullptr)) {
      addTo(services[context.service], weights[i]);
    }
    if (serviceFits && labelsFitBut(nullptr)) {
      addTo(routes[context.route], weights[i]);
    }
    for (const auto& [key, value] : context.labels) {
      if (key != kHostLabel && serviceFits && routeFits && labelsFitBut(&key)) {
        addTo(labels[key][value], weights[i]);
      }
    }
  }

  for (std::size_t i = 0; const auto weight : weightsByContext(hosts.profile)) {
    if (const auto host = hosts.profile.dictionary.contexts.all()[i++].host(); !host.empty()) {
      addTo(labels[kHostLabel][host], weight);
    }
  }

  const auto unit = source.unit(selector);
  ChoicesAnswer answer{{selection.partial || hosts.partial},
                       heaviestChoicesFirst(services, unit),
                       heaviestChoicesFirst(routes, unit)};
  answer.measures.assign(measures.begin(), measures.end());
  for (const auto& [key, values] : labels) {
    answer.labels.emplace(key, heaviestChoicesFirst(values, unit));
  }
  return answer;
}

}  // namespace hotframe
