#include "daemon/query/errors/request_facts.h"

#include <algorithm>

#include "daemon/profile/facts.h"
#include "daemon/profile/packages.h"
#include "daemon/query/calls/call_rows.h"
#include "daemon/query/errors/error_rows.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

std::vector<CodePlace> framesOf(const Dictionary& dictionary, StackId stack) {
  std::vector<CodePlace> frames;
  for (; stack != StackId{}; stack = dictionary.stacks[stack].caller) {
    frames.push_back(*placeOf(dictionary, stack));
  }
  return frames;
}

void addErrors(const Request& request, const Dictionary& dictionary, TimelineAnswer& answer) {
  std::map<ErrorPlace, std::size_t> known;
  for (const auto& step : request.steps) {
    if (isError(dictionary.leaf(step.stack))) {
      const auto error = describeError(dictionary, step.stack);
      const auto [at, isNew] = known.try_emplace(error, answer.errors.size());
      if (isNew) {
        answer.errors.push_back({std::max(0.0, toSeconds(step.start - request.start)), error});
      }
      answer.errors[at->second].count += callsIn(dictionary, step.stack);
    }
  }
  std::ranges::stable_sort(answer.errors, {}, &ErrorStep::startSeconds);
}

}  // namespace

std::optional<CodePlace> ownFrameOf(const Dictionary& dictionary, StackId stack) {
  while (stack != StackId{} && !isOwnCode(dictionary.leaf(stack))) {
    stack = dictionary.stacks[stack].caller;
  }
  return placeOf(dictionary, stack);
}

void addLeadingFacts(const Request& request, const Dictionary& dictionary, RequestRow& row) {
  for (const auto& step :
       std::span(request.steps).first(std::min(request.steps.size(), Request::kLeadingFacts))) {
    const auto fact = factOf(step, dictionary);
    if (fact && fact->kind == Fact::Kind::kFailure && isError(dictionary.leaf(fact->stack))) {
      row.error = describeError(dictionary, fact->stack);
      row.errorCaller = ownFrameOf(dictionary, fact->stack);
    } else if (fact && (fact->kind == Fact::Kind::kGrown || fact->kind == Fact::Kind::kShrunk)) {
      row.memoryGrowthBytes =
          static_cast<std::int64_t>(fact->bytes) * (fact->kind == Fact::Kind::kGrown ? 1 : -1);
    }
  }
}

void addFacts(const Request& request, const Dictionary& dictionary, TimelineAnswer& answer) {
  addErrors(request, dictionary, answer);
  std::map<StackId, std::uint64_t> growth;
  for (const auto& step : request.steps) {
    const auto fact = factOf(step, dictionary);
    if (!fact) {
      continue;
    }
    const auto& [kind, time, stack, bytes] = *fact;
    if (kind == Fact::Kind::kFailure) {
      answer.errorStack = framesOf(dictionary, dictionary.stacks[stack].caller);
    } else if (kind == Fact::Kind::kHeapSize) {
      answer.heap.push_back({std::max(0.0, toSeconds(time - request.start)), bytes});
    } else if (kind == Fact::Kind::kHeapGrowth && stack != StackId{}) {
      addTo(growth[stack], bytes);
    } else if (kind == Fact::Kind::kDenied) {
      answer.denied = {bytes, framesOf(dictionary, stack), ownFrameOf(dictionary, stack)};
    } else if (kind == Fact::Kind::kObjects) {
      answer.objects.push_back({dictionary.leaf(stack).name, dictionary.stacks[stack].line, bytes});
    }
  }
  for (const auto& [stack, bytes] : growth) {
    answer.heapGrowth.push_back(
        {bytes, framesOf(dictionary, stack), ownFrameOf(dictionary, stack)});
  }
  std::ranges::sort(answer.heapGrowth, [](const StackBytes& a, const StackBytes& b) {
    return std::tie(b.bytes, a.frames) < std::tie(a.bytes, b.frames);
  });
  std::ranges::stable_sort(answer.objects, std::greater(), &ClassCount::count);
  std::ranges::stable_sort(answer.heap, {}, &HeapPoint::seconds);
}

}  // namespace hotframe
