// Finds the slowest kept requests among records that are given to it one lot after another.
#pragma once

#include "daemon/profile/interner.h"
#include "daemon/store/source.h"

namespace hotframe {

class RequestScan {
 public:
  explicit RequestScan(const RequestSearch& search, std::size_t maxBytes = QueryLimits{}.bytes)
      : search_(search), maxBytes_(maxBytes) {}

  // Throws QueryLimitError if the answer grows too large.
  void add(const Profile& profile);
  // The same for records that share their names, which must stay in place. Only the names' stacks
  // may change in between.
  void useNames(const Dictionary& names);
  void addRequests(const std::vector<Request>& requests);

  // What a request has to take to be among those found.
  Duration threshold() const;
  bool wants(Second end, ContextId context) const { return matcher_->matches(end, context); }
  void markPartial() { partial_ = true; }
  Selection finish();

 private:
  bool fitsId(const Request& request) const;

  const RequestSearch& search_;
  std::size_t maxBytes_;
  const Dictionary* names_ = nullptr;
  std::optional<Matcher> matcher_;
  Interner interner_;
  std::optional<Importer> importer_;
  std::vector<Request> requests_;  // a heap, with the fastest on top
  std::size_t steps_ = 0;
  bool partial_ = false;
};

}  // namespace hotframe
