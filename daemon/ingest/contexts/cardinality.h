// Bounds how many different services, routes and labels are in use. Those that are used most have
// the places, and the rest become "[other]".
//
// A name takes the place of the least used one once it has been used one and a half times as much.
// Use halves every 30 minutes, and a route that the program or a pattern named counts eightfold.
#pragma once

#include "daemon/ingest/contexts/places.h"
#include "daemon/profile/overflow.h"
#include "daemon/profile/profile.h"
#include "proto/route_source.h"

namespace hotframe {

class Cardinality {
 public:
  static constexpr std::size_t kMaxServices = 500;  // of one user
  // Each of these is for one service.
  static constexpr std::size_t kMaxRoutes = 500;
  static constexpr std::size_t kMaxLabelKeys = 64;
  static constexpr std::size_t kMaxLabelValues = 100;  // of one key
  static constexpr std::size_t kMaxLabelSets = 1000;
  // An unused name gives up its place after this.
  static constexpr std::chrono::hours kMemory{1};
  static constexpr std::chrono::minutes kHalfLife{30};

  // The daemon's own labels are exempt.
  explicit Cardinality(std::vector<std::string> exemptKeys) : exemptKeys_(std::move(exemptKeys)) {}

  void exempt(std::vector<std::string> keys) { exemptKeys_ = std::move(keys); }

  // Adds the weight to each of the context's names.
  Context limit(const Context& context, route::Source source, double weight, Second now);
  // To be called once a minute.
  void age(Second now);

 private:
  struct Service {
    Places<kMaxRoutes> routes;
    Places<kMaxLabelKeys, Places<kMaxLabelValues>> labels;
    Places<kMaxLabelSets> labelSets;

    void age(double factor, Second horizon);
  };
  struct Services {
    Places<kMaxServices, Service> named;
    Service other;
  };

  std::vector<std::string> exemptKeys_;
  // By uid, so that no user can take up the places of another.
  std::unordered_map<std::string, Services> users_;
};

}  // namespace hotframe
