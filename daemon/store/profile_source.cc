#include "daemon/store/profile_source.h"

#include "daemon/store/scan/request_scan.h"
#include "daemon/store/scan/scan.h"

namespace hotframe {

Selection ProfileSource::aggregate(const Selector& selector, Grouping grouping) const {
  Scan scan(selector, grouping);
  scan.add(profile_);
  return {scan.finish().profile, partial_};
}

Selection ProfileSource::findRequests(const RequestSearch& search) const {
  RequestScan scan(search);
  scan.add(profile_);
  return {scan.finish().profile, partial_};
}

}  // namespace hotframe
