#include "daemon/profile/projections/projection.h"

#include "daemon/profile/content_index.h"

namespace hotframe {

struct Projection::Identities {
  static std::size_t hash(const Function& function) { return absl::HashOf(identityOf(function)); }
  static bool equal(const Function& a, const Function& b) { return identityOf(a) == identityOf(b); }

  explicit Identities(const Dictionary& names) : first(names.functions) {}

  ContentIndex<FunctionId, Table<FunctionId, Function>, Identities> first;
};

Projection::Projection() : identities_(std::make_unique<Identities>(names_.dictionary())) {}

Projection::~Projection() = default;

Site Projection::siteOf(const Function& function) {
  const auto id = names_.intern(function);
  if (indexOf(id) == sites_.size()) {
    sites_.push_back({.function = id,
                      .identity = identities_->first.findOrAdd(function, [&] { return id; }),
                      .kind = function.kind,
                      .hasFile = !function.file.empty() && function.kind != FunctionKind::kMarker});
  }
  return siteOf(id);
}

}  // namespace hotframe
