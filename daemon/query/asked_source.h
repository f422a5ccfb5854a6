// A source as one question sees it. It tells a store who is asking, and remembers whether any part
// of the answer was estimated.
#pragma once

#include "daemon/query/answer.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// One thread at a time.
class AskedSource final : public Source {
 public:
  // It reads the parameter `estimate`.
  AskedSource(const Source& source, const Parameters& parameters,
              std::function<bool()> isWaiting = {});

  // Has the answer say what is not exact in it.
  void qualify(Answer& answer) const;

  Selection aggregate(const Selector& selector, Grouping grouping) const override;
  Selection findRequests(const RequestSearch& search) const override;
  std::optional<Second> whenSeen(const std::string& id) const override {
    return source_.whenSeen(id);
  }
  Period period() const override { return source_.period(); }
  std::chrono::seconds resolution(Second since, Second until) const override {
    return source_.resolution(since, until);
  }
  Unit unit(const Selector& selector) const override { return source_.unit(selector); }
  std::string whyEmpty() const override { return source_.whyEmpty(); }
  bool knowsAbsences() const override { return source_.knowsAbsences(); }

 private:
  const Source& source_;
  const Asker asker_;
  mutable double leastShare_ = 1;
  mutable bool lacksSecondPass_ = false;
};

}  // namespace hotframe
