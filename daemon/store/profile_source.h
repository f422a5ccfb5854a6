// A source over one profile in memory, such as another tool's file.
#pragma once

#include "daemon/store/source.h"

namespace hotframe {

class ProfileSource final : public Source {
 public:
  // Every record needs a context, even an empty one, and every sample a stack. If `partial`, every
  // answer is.
  explicit ProfileSource(Profile profile, Unit unit = {}, bool partial = false,
                         std::string whyEmpty = {})
      : profile_(std::move(profile)),
        unit_(std::move(unit)),
        partial_(partial),
        whyEmpty_(std::move(whyEmpty)) {}

  Selection aggregate(const Selector& selector, Grouping grouping) const override;
  Selection findRequests(const RequestSearch& search) const override;
  Period period() const override { return profile_.period(); }
  Unit unit(const Selector& /*selector*/) const override { return unit_; }
  std::string whyEmpty() const override { return whyEmpty_; }

 private:
  Profile profile_;
  Unit unit_;
  bool partial_;
  std::string whyEmpty_;
};

}  // namespace hotframe
