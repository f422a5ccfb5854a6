#include "daemon/query/calls/call_rows.h"

#include <algorithm>

#include "daemon/profile/method.h"

namespace hotframe {

std::optional<CodePlace> placeOf(const Dictionary& dictionary, StackId stack) {
  if (stack == StackId{}) {
    return std::nullopt;
  }
  const auto& function = dictionary.leaf(stack);
  return CodePlace{function.name, function.file, dictionary.stacks[stack].line};
}

CallRow describeCall(const Dictionary& dictionary, StackId stack) {
  const auto& marker = dictionary.leaf(stack);
  const auto builtIn = dictionary.stacks[stack].caller;
  return {.kind = std::string(nameOf(callKindOf(marker).value_or(CallKind::kSql))),
          .target = marker.file,
          .name = std::string(callNameOf(marker)),
          .caller = placeOf(dictionary, dictionary.stacks[builtIn].caller)};
}

CallRow totalOfCalls(const Dictionary& dictionary, const Sample& sample) {
  const auto& context = dictionary.contexts[sample.context];
  auto row = describeCall(dictionary, sample.stack);
  row.service = context.service;
  row.route = context.route;
  row.method = context.label(kMethodLabel);
  row.calls = sample.ticks;
  row.totalSeconds = toSeconds(sample.weight);
  return row;
}

CallRow repeatOfCalls(const Dictionary& dictionary, const Sample& sample) {
  const auto times = std::max(1U, callsIn(dictionary, sample.stack));
  auto row = totalOfCalls(dictionary, sample);
  row.loop = std::exchange(row.caller, placeOf(dictionary, dictionary.stacks[sample.stack].caller));
  row.requests = sample.ticks;
  row.calls = std::min(sample.ticks, UINT64_MAX / times) * times;
  row.mostPerRequest = times;
  return row;
}

CallRows::Key CallRows::keyOf(const CallRow& row) {
  return {{row.kind, row.target, row.name, row.service, row.route, row.method}, row.loop};
}

void CallRows::add(const CallRow& row) {
  const auto [at, isNew] = rows_.try_emplace(keyOf(row), Sums{row});
  auto& [sum, callers] = at->second;
  addTo(callers[row.caller], row.calls);
  if (!isNew) {
    addTo(sum.calls, row.calls);
    addTo(sum.requests, row.requests);
    sum.totalSeconds += row.totalSeconds;
    sum.mostPerRequest = std::max(sum.mostPerRequest, row.mostPerRequest);
  }
}

void CallRows::addErrors(const CallRow& call, std::uint64_t errors) {
  if (const auto found = rows_.find(keyOf(call)); found != rows_.end()) {
    addTo(found->second.row.errors, errors);
  }
}

void CallRows::noteRepeats(const CallRow& call, std::uint64_t inOneRequest) {
  if (const auto found = rows_.find(keyOf(call)); found != rows_.end()) {
    auto& most = found->second.row.mostPerRequest;
    most = std::max(most, inOneRequest);
  }
}

std::vector<CallRow> CallRows::take() {
  std::vector<CallRow> rows;
  for (auto& [key, sums] : std::exchange(rows_, {})) {
    sums.row.caller =
        std::ranges::max_element(sums.callers, {}, [](auto& each) { return each.second; })->first;
    rows.push_back(std::move(sums.row));
  }
  std::ranges::stable_sort(rows, std::greater(), &CallRow::totalSeconds);
  return rows;
}

}  // namespace hotframe
