#include "daemon/ingest/contexts/cardinality.h"

#include <cmath>

#include "proto/route_shape.h"

namespace hotframe {

Context Cardinality::limit(const Context& context, route::Source source, double weight,
                           Second now) {
  // Any client can make up paths, and a name is someone's choice.
  constexpr double kWorthOfAName = 8;
  auto& services = users_[std::string(context.uid())];
  Service* const named = services.named.use(context.service, weight, now);
  Service& service = named != nullptr ? *named : services.other;
  Context limited{
      named != nullptr ? context.service : kOverflow, context.route, {}, context.measure};
  if (!context.route.empty() && context.route != route::kNotFound &&
      service.routes.use(context.route,
                         weight * (source == route::Source::kPath ? 1 : kWorthOfAName),
                         now) == nullptr) {
    limited.route = kOverflow;
  }

  std::vector<Label> exempt;
  std::string set;
  for (const auto& [key, value] : context.labels) {
    if (std::find(exemptKeys_.begin(), exemptKeys_.end(), key) != exemptKeys_.end()) {
      exempt.emplace_back(key, value);
    } else if (auto* const values = service.labels.use(key, weight, now)) {
      limited.setLabel(key, values->use(value, weight, now) != nullptr ? value : kOverflow);
      set.append(key).append(1, '\0').append(limited.label(key)).append(1, '\0');
    } else {
      limited.setLabel(kOverflow, kOverflow);
    }
  }
  if (service.labelSets.use(set, weight, now) == nullptr) {
    limited.labels = {{kOverflow, kOverflow}};
  }
  for (const auto& [key, value] : exempt) {
    limited.setLabel(key, value);
  }
  return limited;
}

void Cardinality::Service::age(double factor, Second horizon) {
  routes.age(factor, horizon);
  labels.age(factor, horizon);
  labelSets.age(factor, horizon);
}

void Cardinality::age(Second now) {
  const double factor = std::exp2(-1.0 / kHalfLife.count());
  for (auto& [uid, services] : users_) {
    services.named.age(factor, now - kMemory);
    services.other.age(factor, now - kMemory);
  }
}

}  // namespace hotframe
