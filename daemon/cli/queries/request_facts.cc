#include "daemon/cli/queries/request_facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/query/errors/error_rows.h"

namespace hotframe {
namespace {

constexpr std::size_t kMostRows = 8;

template <typename Row>
std::span<const Row> firstRows(const std::vector<Row>& rows, bool all) {
  return std::span(rows).first(all ? rows.size() : std::min(rows.size(), kMostRows));
}

void printHeading(const std::string& text) {
  printLine("");
  printLine(text);
}

void printLeftOut(std::size_t rows, bool all, std::string_view noun) {
  if (!all && rows > kMostRows) {
    printLine(fmt::format("and {} (--all shows them)", counted(rows - kMostRows, noun)));
  }
}

// With the application's own frame, even if that lies deeper.
void printFrames(const std::vector<CodePlace>& frames, const std::optional<CodePlace>& own,
                 bool all) {
  TextTable table({"", "", ""});
  const auto shown = firstRows(frames, all);
  for (const auto& frame : shown) {
    table.add({" ", frame.name, location(frame.file, frame.line)});
  }
  if (own && std::ranges::find(shown, *own) == shown.end()) {
    table.add({" ", "...", ""});
    table.add({" ", own->name, location(own->file, own->line)});
  }
  table.print();
  printLeftOut(frames.size(), all, "more frame");
}

void printGrowth(const std::vector<StackBytes>& stacks, bool all) {
  // By their innermost frame and their own one, since a recursion makes many stacks of one line.
  std::vector<StackBytes> places;
  for (const auto& stack : stacks) {
    const auto same = std::ranges::find_if(places, [&](const StackBytes& other) {
      return other.caller == stack.caller && other.frames.front() == stack.frames.front();
    });
    (same != places.end() ? *same : places.emplace_back(StackBytes{0, stack.frames, stack.caller}))
        .bytes += stack.bytes;
  }
  std::ranges::stable_sort(places, std::greater(), &StackBytes::bytes);
  TextTable table({">SIZE", "FUNCTION", "OWN CODE", "LOCATION"});
  for (const auto& [bytes, frames, own] : firstRows(places, all)) {
    const auto place = own.value_or(frames.front());
    table.add({formatSize(bytes), frames.front().name, place == frames.front() ? "" : place.name,
               location(place.file, place.line)});
  }
  printHeading("The heap grew in:");
  table.print();
  printLeftOut(places.size(), all, "more place");
}

void printHeap(const TimelineAnswer& answer, bool all) {
  const auto& heap = answer.heap;
  const auto largest = static_cast<double>(std::ranges::max(heap, {}, &HeapPoint::bytes).bytes);
  const std::size_t stride = all ? 1 : (heap.size() + kMostRows - 1) / kMostRows;
  TextTable table({">AT", ">SIZE", ""});
  for (std::size_t first = 0; first < heap.size(); first += stride) {
    const auto part = std::span(heap).subspan(first, std::min(stride, heap.size() - first));
    const auto [seconds, bytes] = std::ranges::max(part, {}, &HeapPoint::bytes);
    table.add(
        {formatSeconds(seconds), formatSize(bytes), bar(static_cast<double>(bytes), largest)});
  }
  printHeading("Memory in use:");
  table.print();
}

}  // namespace

std::string formatGrowth(double bytes) {
  const auto size = static_cast<std::uint64_t>(std::llround(std::abs(bytes)));
  return size == 0 ? "" : (bytes < 0 ? "-" : "+") + formatSize(size);
}

void printFailure(const TimelineAnswer& answer, bool all) {
  if (const auto& denied = answer.denied) {
    printHeading(fmt::format("It ran out of memory as it asked for {}:",
                             denied->bytes > 0 ? formatSize(denied->bytes) + " more" : "more"));
    printFrames(denied->frames, denied->caller, all);
  } else if (answer.request.error) {
    printHeading("It failed with " + errorAndPlace(*answer.request.error));
    printFrames(answer.errorStack, answer.request.errorCaller, all);
  }
  if (!answer.heapGrowth.empty()) {
    printGrowth(answer.heapGrowth, all);
  }
  if (!answer.objects.empty()) {
    TextTable table({">OBJECTS", ">SIZE", "CLASS"});
    for (const auto& [name, count, bytes] : firstRows(answer.objects, all)) {
      table.add(
          {formatAmount(static_cast<double>(count), ""), bytes > 0 ? formatSize(bytes) : "", name});
    }
    printHeading("Its live objects:");
    table.print();
    printLeftOut(answer.objects.size(), all, "more class");
  }
}

void printErrorsAndHeap(const TimelineAnswer& answer, bool all) {
  if (!answer.errors.empty()) {
    TextTable table({">FIRST AT", ">COUNT", "KIND", "ERROR"});
    for (const auto& [start, error, count] : firstRows(answer.errors, all)) {
      table.add({formatSeconds(start), formatAmount(static_cast<double>(count), ""), error.kind,
                 errorAndPlace(error)});
    }
    printHeading("Errors:");
    table.print();
    printLeftOut(answer.errors.size(), all, "more error");
  }
  if (answer.heap.size() > 1) {
    printHeap(answer, all);
  }
}

}  // namespace hotframe
