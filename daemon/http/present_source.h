// A daemon's store as its questions see it. A range without an end ends now, so nothing that a
// wrong clock dated is taken for recent. What cannot be stored at the moment is there as lost time.
#pragma once

#include "daemon/ingest/ingest.h"

namespace hotframe {

class PresentSource final : public Source {
 public:
  PresentSource(const Source& store, const Ingest& ingest) : store_(store), ingest_(ingest) {}

  Selection aggregate(const Selector& selector, Grouping grouping) const override;
  Selection findRequests(const RequestSearch& search) const override;
  std::optional<Second> whenSeen(const std::string& id) const override {
    return store_.whenSeen(id);
  }
  Period period() const override;
  std::chrono::seconds resolution(Second since, Second until) const override {
    return store_.resolution(since, until);
  }
  bool knowsAbsences() const override { return true; }

 private:
  // Marks the answer as partial if some of its range is not stored, and returns that.
  std::shared_ptr<const Profile> unstoredIn(const Selector& selector, Selection& answer) const;
  void addUnstored(const Selector& selector, Grouping grouping, Selection& answer) const;

  const Source& store_;
  const Ingest& ingest_;
};

}  // namespace hotframe
