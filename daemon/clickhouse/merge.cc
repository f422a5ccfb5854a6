#include "daemon/clickhouse/merge.h"

#include <algorithm>

#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"

namespace hotframe::clickhouse {
namespace {

// `addMore` adds what a part has beyond a Selection.
template <typename Answer>
Answer mergeParts(std::vector<Answer> parts, auto addMore) {
  if (parts.size() == 1) {
    return std::move(parts.front());
  }
  Answer all;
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
    addMore(all, part, imported);
    all.partial |= part.partial;
  }
  std::sort(requests.begin(), requests.end(), isSlower);
  all.profile = {names.take(), tally.take()};
  all.profile.records.requests = std::move(requests);
  return all;
}

}  // namespace

Selection merge(std::vector<Selection> parts) {
  return mergeParts(std::move(parts), [](auto&&...) {});
}

FunctionTimes merge(std::vector<FunctionTimes> parts) {
  // Nothing but these lists has functions, so they are numbered without gaps.
  return mergeParts(std::move(parts), [](auto& all, const auto& part, Importer& imported) {
    for (const auto& time : part.functions) {
      const auto function = imported(time.function);
      all.functions.resize(std::max<std::size_t>(all.functions.size(), indexOf(function)));
      auto& sum = all.functions[indexOf(function) - 1];
      sum.function = function;
      addTo(sum.self, time.self);
      addTo(sum.total, time.total);
    }
  });
}

}  // namespace hotframe::clickhouse
