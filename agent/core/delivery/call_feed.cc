#include "agent/core/delivery/call_feed.h"

#include <algorithm>
#include <limits>

#include "agent/core/calls/call_names.h"

namespace hotframe::agent {

CallTable::Entries CallFeed::entriesOf(const ring::Event& event) {
  aligned_.resize(event.parts[0].size() / sizeof(ring::CallEntry));
  event.parts[0].copy(reinterpret_cast<char*>(aligned_.data()), event.parts[0].size());
  return aligned_;
}

void CallFeed::deliver(BatchEncoder* encoder, const Owner& owner, CallTable::Entries entries,
                       std::uint32_t generation) {
  if (encoder == nullptr) {
    for (const ring::CallEntry& entry : entries) {
      table_.addUnnamed(entry);
    }
  } else {
    if (std::exchange(generation_, generation) != generation) {
      numbers_.forget();
    }
    const FunctionList names(memory_.names[generation % 2]);
    encoder->addCalls({0, owner.context, owner.root, names, numbers_, owner.mayBeRenamed},
                      owner.request, entries);
  }
}

void CallFeed::deliverUnnamed(BatchEncoder& encoder, const std::string& context) {
  ring::FunctionsOf<kCountedKinds.size(), 128> storage{};
  FunctionCatalog names(storage);
  CallNames::addOthers(names);
  std::vector<ring::CallEntry> entries;
  for (const CallKind kind : kCountedKinds) {
    ring::CallTotals left = table_.takeUnnamed(kind);
    const auto take = [](std::uint64_t& from) {
      const std::uint64_t part =
          std::min<std::uint64_t>(from, std::numeric_limits<std::uint32_t>::max());
      from -= part;
      return static_cast<std::uint32_t>(part);
    };
    while (left.calls != 0 || left.failed != 0 || left.time != 0) {
      entries.push_back({{.marker = static_cast<std::uint16_t>(CallNames::otherOf(kind))},
                         ring::CallRole::kSum,
                         Clock::now(),
                         Nanos(std::exchange(left.time, 0)),
                         take(left.calls),
                         take(left.failed)});
    }
  }
  BatchEncoder::FunctionNumbers numbers;
  encoder.addCalls({0, context, {}, names, numbers}, 0, entries);
}

void CallFeed::bequeathUnnamed(CallFeed& heir) {
  for (const CallKind kind : kCountedKinds) {
    heir.table_.addUnnamed(kind, table_.takeUnnamed(kind));
  }
}

}  // namespace hotframe::agent
