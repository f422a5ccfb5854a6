// hotframe jit: the names of generated code, in a file or in the daemon.
#include "daemon/query/host/jit.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "daemon/cli/ask.h"
#include "daemon/cli/jit/jit_sender.h"
#include "daemon/cli/recording/record_commands.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

// What can be read of a file, with its problems.
struct LoadedFile {
  explicit LoadedFile(const std::string& path) {
    FileDescriptor descriptor(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat kind {};
    if (!descriptor || ::fstat(descriptor.get(), &kind) != 0) {
      throwErrno("cannot read " + quote(path));
    }
    if (!S_ISREG(kind.st_mode)) {
      throw std::runtime_error(quote(path) +
                               " is not a regular file: name a saved perf map or jitdump");
    }
    SymbolFile file(std::move(descriptor));
    file.finish(table);
    for (const std::string& problem : file.problems()) {
      answer.problems.push_back(quote(path) + ": " + problem);
    }
    const Flaws flaws = file.flaws();
    failed = !flaws.fatal.empty() || table.dropped() > 0;
    if (table.dropped() > 0) {
      answer.problems.push_back(fmt::format("{}: dropped its first {} to stay within 2 GiB",
                                            quote(path), counted(table.dropped(), "name")));
    } else if (flaws.skipped > 0 && table.bytes() == 0) {
      answer.problems.push_back(quote(path) + " names no code: is it a perf map or a jitdump?");
      failed = true;
    }
    answer.partial = !answer.problems.empty();
  }

  CodeTable table;
  JitAnswer answer;
  bool failed = false;
};

int finish(const JitAnswer& answer, bool failed) {
  std::ranges::for_each(answer.problems, warn);
  if (!answer.note.empty()) {
    warn(answer.note);
  }
  return failed ? 1 : 0;
}

void printMapLine(std::uint64_t start, std::uint64_t size, std::string_view name) {
  printLine(fmt::format("{:x} {:x} {}", start, size, name));
}

JitAnswer askForProcess(const Parameters& parameters, const std::vector<std::string>& addresses) {
  parameters.parse("pid", parsePid);  // wrong usage comes before a missing daemon
  Parameters question = parameters;
  question.remove("arguments");
  for (const std::string& address : addresses) {
    question.add("address", address);
  }
  auto answer = fromJson<JitAnswer>(askDaemon("GET", "jit", question));
  while (!answer.next.empty()) {
    question.remove("from");
    question.add("from", answer.next);
    auto page = fromJson<JitAnswer>(askDaemon("GET", "jit", question));
    std::ranges::move(page.rows, std::back_inserter(answer.rows));
    answer.next = page.next;
  }
  return answer;
}

int list(const Parameters& parameters) {
  const auto files = parameters.all("arguments");
  if (files.size() != (parameters.has("pid") ? 0U : 1U)) {
    throw UsageError("give one FILE, or else --pid PID");
  }
  if (files.empty()) {
    const JitAnswer answer = askForProcess(parameters, {});
    if (parameters.has("json")) {
      print(toJson(answer));
    } else {
      for (const JitRow& row : answer.rows) {
        printMapLine(parseAddress(row.start), row.size, row.name);
      }
    }
    return finish(answer, false);
  }

  LoadedFile file(files.front());
  const std::vector<Code> all = file.table.listWithOverwritten();
  file.answer.note = all.empty() && !file.failed ? quote(files.front()) + " names no code yet" : "";
  if (parameters.has("json")) {
    for (const Code& code : all) {
      file.answer.rows.push_back(jitRow(code.start, code));
    }
    classifyRows(file.answer.rows);
    print(toJson(file.answer));
  } else {
    for (const Code& code : all) {
      printMapLine(code.start, code.size, code.name);
    }
  }
  return finish(file.answer, file.failed);
}

int lookup(const Parameters& parameters) {
  const auto words = parameters.all("arguments");
  const std::size_t first = parameters.has("pid") ? 0 : 1;
  if (words.size() <= first) {
    throw UsageError("give a FILE or --pid PID, and then at least one ADDRESS");
  }
  std::vector<std::uint64_t> addresses;
  std::transform(words.begin() + first, words.end(), std::back_inserter(addresses), parseAddress);

  JitAnswer answer;
  bool failed = false;
  if (parameters.has("pid")) {
    constexpr std::size_t kMostInRequest = 1000;
    if (words.size() > kMostInRequest) {
      throw UsageError("the daemon takes 1,000 addresses at once: use \"xargs -n 1000\"");
    }
    answer = askForProcess(parameters, words);
  } else {
    LoadedFile file(words.front());
    answer = std::move(file.answer);
    failed = file.failed;
    for (const std::uint64_t address : addresses) {
      answer.rows.push_back(jitRow(address, file.table.find(address)));
    }
  }
  if (parameters.has("json")) {
    classifyRows(answer.rows);
    print(toJson(answer));
  } else {
    for (const JitRow& row : answer.rows) {
      printLine(row.name);
    }
  }
  return finish(answer, failed);
}

int add(const Parameters& parameters) {
  const auto pid = parameters.parse("pid", parsePid);
  if (!pid) {
    throw UsageError("say whose code it is with --pid PID");
  }
  const char* variable = std::getenv("PERF_SOCKET");
  const std::string socket = parameters.get("socket").value_or(
      variable != nullptr && *variable != '\0' ? variable : wire::kDefaultAgentSocket);
  LoadedFile file(parameters.get("file").value_or(""));
  const std::vector<Code> code = file.table.list();
  const std::uint64_t dropped = sendCode(socket, *pid, code);
  printLine(fmt::format("added {} to process {}", counted(code.size(), "name"), *pid));
  if (dropped > 0) {
    file.answer.problems.push_back(fmt::format(
        "the daemon's memory limit dropped the process's oldest {}", counted(dropped, "name")));
  }
  return finish(file.answer, file.failed || dropped > 0);
}

std::vector<Command> subcommands() {
  const Options ofProcess =
      Options{{"--pid", "PID", "Ask the daemon about this process, instead of reading a file"}} +
      daemonOptions();
  return {
      {"list",
       "Print a line of START SIZE NAME for each piece of code",
       Options{{"arguments", "[FILE]", "A perf map or a jitdump"}} + ofProcess,
       {"hotframe jit list /tmp/perf-4711.map", "hotframe jit list --pid 4711"},
       list},
      {"lookup",
       "Print the name of the code at each address, or [unknown]",
       Options{{"arguments", "[FILE] ADDRESS", "A perf map or a jitdump, then addresses in hex"}} +
           ofProcess,
       {"hotframe jit lookup jit-4711.dump 0x7f3a10", "hotframe jit lookup --pid 4711 7f3a10"},
       lookup},
      {"add",
       "Tell the daemon the names of a running process's generated code",
       {{"file", "FILE", "A perf map or a jitdump"},
        {"--pid", "PID", "The process that generated the code"},
        {"--socket", "PATH",
         "The daemon's agent socket (default: PERF_SOCKET, or the local daemon's)"}},
       {"hotframe jit add --pid 4711 /tmp/perf-4711.map"},
       add}};
}

}  // namespace

Command jitCommand() {
  return {
      .name = "jit",
      .summary = "List, look up or add the names of code that a JIT has generated",
      .examples = {"hotframe jit list --pid 4711", "hotframe jit lookup jit-4711.dump 0x7f3a10"},
      .subcommands = subcommands()};
}

}  // namespace hotframe
