// Another tool's file as a source. Each of its sample types is a measure, which is read when it is
// first asked about.
#pragma once

#include <map>
#include <mutex>

#include "daemon/formats/readers.h"
#include "daemon/store/profile_source.h"

namespace hotframe {

class ForeignSource final : public Source {
 public:
  // Reads the measure that the options name, or the file's default. That is then its own.
  ForeignSource(std::string bytes, ReadOptions options);

  const std::vector<std::string>& warnings() const { return warnings_; }
  // Its own, and all that the file has.
  const std::string& measure() const { return measure_; }
  const std::vector<std::string>& measures() const { return measures_; }

  Selection aggregate(const Selector& selector, Grouping grouping) const override;
  Selection findRequests(const RequestSearch& /*search*/) const override { return {}; }
  Period period() const override { return own_->period(); }
  Unit unit(const Selector& selector) const override;
  std::string whyEmpty() const override { return own_->whyEmpty(); }

 private:
  // Takes the measure out of the selector.
  const ProfileSource& sourceFor(Selector& selector) const;

  std::string bytes_;
  ReadOptions options_;
  std::vector<std::string> warnings_;
  std::string measure_;
  std::vector<std::string> measures_;
  std::unique_ptr<ProfileSource> own_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::unique_ptr<ProfileSource>> others_;
};

}  // namespace hotframe
