#include "daemon/ingest/session/rings.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "daemon/ingest/session/wire_checks.h"
#include "daemon/os/descriptor_limit.h"

namespace hotframe {
namespace {

// Only memory has seals, so reading it cannot hang, and holding it pins no more than its size.
bool isSealedMemory(int file) {
  constexpr int kWanted = F_SEAL_GROW | F_SEAL_SHRINK;
  const int seals = ::fcntl(file, F_GET_SEALS);
  struct stat facts {};
  return seals >= 0 && (seals & kWanted) == kWanted && ::fstat(file, &facts) == 0 &&
         facts.st_size == sizeof(ring::Memory);
}

void readAt(int file, std::size_t offset, void* out, std::size_t size) {
  require(::pread(file, out, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size),
          "a ring cannot be read");
}

template <typename T>
T valueAt(int file, std::size_t offset) {
  T value;
  readAt(file, offset, &value, sizeof value);
  return value;
}

template <typename Functions>
FunctionsCopy functionsAt(int file, std::size_t start) {
  const auto used = valueAt<ring::FunctionsUsed>(file, start);
  requireAtMost(used.count, Functions::kMost, "functions in a ring");
  requireAtMost(used.textBytes, Functions::kTextBytes, "bytes of names in a ring");
  FunctionsCopy copy{std::vector<ring::FunctionEntry>(used.count), std::string(used.textBytes, 0)};
  readAt(file, start + offsetof(Functions, entries), copy.entries.data(),
         used.count * sizeof(ring::FunctionEntry));
  readAt(file, start + offsetof(Functions, texts), copy.texts.data(), used.textBytes);
  return copy;
}

void readEventsAndFunctions(int file, RingCopy& copy) {
  require(copy.head.end - copy.checkpoint.position <= ring::kRingBytes, "a ring is overfull");
  readAt(file, offsetof(ring::Memory, calls.open), &copy.calls, sizeof copy.calls);
  const bool hasEvents = copy.head.end != copy.checkpoint.position;
  if (hasEvents) {
    copy.events.resize(sizeof(ring::Memory::events));
    readAt(file, offsetof(ring::Memory, events), copy.events.data(), copy.events.size());
  }
  if (hasEvents || copy.head.dozingSince != ring::Instant{}) {
    copy.functions[0] = functionsAt<ring::Functions>(file, offsetof(ring::Memory, functions));
  }
  const bool hasErrors =
      std::ranges::any_of(copy.calls.errors, [](auto& errors) { return errors.count > 0; });
  if (hasEvents || hasErrors || copy.calls.count > 0 ||
      copy.calls.running.first != ring::Instant{}) {
    for (const std::size_t half : {0, 1}) {
      copy.functions[1 + half] = functionsAt<ring::CallFunctions>(
          file, offsetof(ring::Memory, calls.names) + half * sizeof(ring::CallFunctions));
    }
  }
}

}  // namespace

void Rings::add(const wire::Ring& message, FileDescriptor file) {
  user_.rings -= rings_.erase(message.thread());
  if (!file || message.layout() != ring::kLayout) {
    return;
  }
  require(isSealedMemory(file.get()), "a ring is not sealed memory of the right size");
  // Connections need descriptors more, and other users need them as much.
  const int limit = agentDescriptorLimit();
  if (file.get() < limit / 2 && user_.rings < static_cast<std::size_t>(limit / 5) &&
      user_.rings < User::kMaxConnections && rings_.size() < kMost) {
    rings_.emplace(message.thread(), Held{std::move(file), message.connection()});
    ++user_.rings;
  }
}

std::optional<ring::Amount> Rings::read(RingReplay& replay) const {
  std::optional<ring::Amount> sent;
  for (const auto& [thread, held] : rings_) {
    const int file = held.file.get();
    const auto copy = std::make_unique<RingCopy>();
    copy->head = valueAt<ring::Head>(file, offsetof(ring::Memory, head));
    readAt(
        file,
        offsetof(ring::Memory, checkpoints) + copy->head.checkpoint % 2 * sizeof(ring::Checkpoint),
        &copy->checkpoint, sizeof copy->checkpoint);
    // If not, the process lives, and will send all this itself.
    if (copy->head.connection == held.connection) {
      readEventsAndFunctions(file, *copy);
      replay.add(thread, *copy);
      const ring::Amount most = sent.value_or(ring::Amount{});
      sent = {std::max(most.weight, copy->checkpoint.sent.weight),
              std::max(most.requests, copy->checkpoint.sent.requests)};
    }
  }
  return sent;
}

}  // namespace hotframe
