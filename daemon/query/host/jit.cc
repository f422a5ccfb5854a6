#include "daemon/query/host/jit.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/symbols/jit_name.h"
#include "daemon/symbols/perf_map_reader.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

constexpr std::size_t kPageRows = 10'000;

std::string hex(std::uint64_t number) { return fmt::format("{:#x}", number); }

}  // namespace

std::uint64_t parseAddress(std::string_view text) {
  std::string_view rest = text;
  const auto address = takeHex(rest);
  if (!address || !rest.empty()) {
    throw UsageError(fmt::format(
        "{} is not an address: give up to 16 hexadecimal digits, such as 0x7f3a10", quote(text)));
  }
  return *address;
}

std::uint32_t parsePid(std::string_view text) {
  const std::uint64_t pid = parseCount(text);
  if (pid == 0 || pid > INT32_MAX) {
    throw UsageError(quote(text) + " is not a PID: give a process's number");
  }
  return static_cast<std::uint32_t>(pid);
}

JitRow jitRow(std::uint64_t address, const std::optional<Code>& code) {
  if (!code) {
    return {.address = hex(address), .name = "[unknown]"};
  }
  const SourceLine source = code->lineAt(address);
  return {.address = hex(address),
          .start = hex(code->start),
          .size = code->size,
          .name = std::string(code->name),
          .sourceFile = std::string(source.file),
          .sourceLine = source.line};
}

void classifyRows(std::vector<JitRow>& rows) {
  for (JitRow& row : rows) {
    if (!row.start.empty()) {
      JitName name = classify(row.name);
      row.runtime = nameOf(name.runtime);
      row.tier = nameOf(name.tier);
      row.function = std::move(name.function.name);
      row.file = std::move(name.function.file);
      row.line = name.line;
    }
  }
}

JitAnswer processCode(JitSymbols& symbols, const Parameters& parameters) {
  const auto pid = parameters.parse("pid", parsePid);
  if (!pid) {
    throw UsageError("name a process by its PID");
  }
  const std::uint64_t from = parameters.parse("from", parseAddress).value_or(0);
  std::vector<std::uint64_t> addresses;
  std::ranges::transform(parameters.all("address"), std::back_inserter(addresses), parseAddress);
  const auto process = symbols.resolvePid(*pid);
  if (!process) {
    throw NotFoundError(
        fmt::format("the daemon sees no process {}: give the PID that it has there", *pid));
  }

  JitAnswer answer;
  answer.problems = symbols.refresh(*process);
  answer.partial = !answer.problems.empty();
  symbols.read([&](const ProcessCode& code) {
    for (const std::uint64_t address : addresses) {
      answer.rows.push_back(jitRow(address, code.find(*process, address, kLatest)));
    }
    if (addresses.empty()) {
      const ProcessCode::Page page = code.list(*process, from, kPageRows);
      for (const Code& piece : page.code) {
        answer.rows.push_back(jitRow(piece.start, piece));
      }
      answer.next = page.next ? hex(*page.next) : "";
    }
  });
  classifyRows(answer.rows);
  if (answer.rows.empty() && from == 0) {
    answer.note = fmt::format(
        "no generated code of process {} is known: turn on its runtime's perf map or jitdump, such "
        "as with opcache.jit_debug=0x10 or node --perf-basic-prof",
        *pid);
  }
  return answer;
}

}  // namespace hotframe
