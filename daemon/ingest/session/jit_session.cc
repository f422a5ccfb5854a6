#include "daemon/ingest/session/jit_session.h"

#include <algorithm>

#include "daemon/ingest/session/protocol_error.h"
#include "daemon/text/errors.h"
#include "proto/agent.pb.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

void check(const wire::JitEvent& event) {
  if (event.name().size() > wire::kMaxJitNameBytes ||
      static_cast<std::size_t>(event.lines_size()) > wire::kMaxJitLines) {
    throw ProtocolError("a piece of code has too long a name, or too many lines");
  }
  if (event.address() + event.size() < event.address() ||
      !std::ranges::is_sorted(event.lines(), {}, &wire::JitLine::offset)) {
    throw ProtocolError(
        "a piece of code passes the highest address, or its lines are not in order");
  }
}

void apply(const wire::JitEvent& event, CodeTime now, CodeTable& table) {
  // A time namespace can put a process's clock ahead of ours.
  const CodeTime time(CodeTime::duration(
      std::min<std::uint64_t>(event.monotonic_ns(), now.time_since_epoch().count())));
  if (event.kind() == wire::JIT_EVENT_KIND_LOAD) {
    std::vector<SourceLine> lines;
    lines.reserve(event.lines_size());
    std::string_view file;
    for (const wire::JitLine& line : event.lines()) {
      file = line.file().empty() ? file : line.file();
      lines.push_back({line.offset(), line.line(), file});
    }
    table.load(event.address(), event.size(), event.name(), time, lines);
  } else if (event.kind() == wire::JIT_EVENT_KIND_MOVE) {
    table.move(event.address(), event.new_address(), time);
  } else if (event.kind() == wire::JIT_EVENT_KIND_UNLOAD) {
    table.unload(event.address(), time);
  }
}

}  // namespace

void JitSession::onHello(std::uint32_t claimedPid) {
  process_ = symbols_.identify(peer_, claimedPid);
  sources_ = std::make_shared<JitSources>(JitSources{process_});
}

JitSymbols::Handle JitSession::tableFor(std::uint32_t pid) {
  if (pid != 0) {
    return symbols_.addedTable(authorise(peer_, pid), peer_.uid);
  }
  if (!table_) {
    table_ = leases_.emplace_back(symbols_.leaseTable(process_, peer_.uid));
  }
  return table_;
}

std::string JitSession::onCode(const wire::JitCode& code, std::uint64_t& dropped) {
  std::ranges::for_each(code.events(), check);
  try {
    symbols_.edit(tableFor(code.pid()), [&](CodeTable& table) {
      const CodeTime now = CodeTime::clock::now();
      const std::uint64_t before = table.dropped();
      for (const wire::JitEvent& event : code.events()) {
        apply(event, now, table);
      }
      dropped = table.dropped() - before;
    });
  } catch (const std::runtime_error& refusal) {
    return refusal.what();
  }
  return {};
}

std::string JitSession::onFile(FileDescriptor file) {
  if (!file) {
    return "its JIT file came without a descriptor, or the daemon had none to spare";
  }
  if (sources_->files.size() == kMaxFiles) {
    throw ProtocolError("it sent too many JIT files", &Counters::overLimit);
  }
  try {
    leases_.push_back(symbols_.leaseFile(process_, peer_.uid, std::move(file)));
  } catch (const PermissionError& refusal) {
    return refusal.what();
  }
  // A copy, since samples on their way to the store hold the old one.
  auto sources = std::make_shared<JitSources>(*sources_);
  sources->files.push_back(leases_.back());
  sources_ = std::move(sources);
  return {};
}

void JitSession::end() {
  for (const JitSymbols::Handle& lease : std::exchange(leases_, {})) {
    symbols_.release(process_, lease);
  }
  table_.reset();
}

}  // namespace hotframe
