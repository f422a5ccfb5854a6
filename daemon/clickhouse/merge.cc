#include "daemon/clickhouse/merge.h"

#include <algorithm>

#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"

namespace hotframe::clickhouse {

Selection merge(std::vector<Selection> parts) {
  if (parts.size() == 1) {
    return std::move(parts.front());
  }
  Selection all;
  Interner names;
  Tally tally;
  std::vector<Request> requests;
  for (auto& each : parts) {
    auto part = std::move(each);
    Importer imported(part.profile.dictionary, names);
    auto& records = part.profile.records;
    const auto add = [&](auto& list) {
      for (auto& record : list) {
        record.context = imported(record.context);
        tally.add(record);
      }
    };
    for (auto& sample : records.samples) {
      sample.stack = imported(sample.stack);
      sample.opcode = imported(sample.opcode);
    }
    add(records.samples);
    add(records.losses);
    add(records.requestTotals);
    add(records.speeds);
    for (auto& request : records.requests) {
      request.context = imported(request.context);
      imported.rewrite(request.steps);
      requests.push_back(std::move(request));
    }
    all.partial |= part.partial;
  }
  std::sort(requests.begin(), requests.end(), isSlower);
  all.profile = {names.take(), tally.take()};
  all.profile.records.requests = std::move(requests);
  return all;
}

}  // namespace hotframe::clickhouse
