#include "agent/core/delivery/mappings.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

#include "proto/cut_text.h"

namespace hotframe::agent {
namespace {

using namespace std::chrono_literals;

// How soon an unknown address may cause another look, and how long a known one is trusted: a
// library can be unloaded and another loaded in its place.
constexpr Nanos kSoonestReread = 20ms;
constexpr Nanos kLatestReread = 5s;

std::optional<Mapping> parseExecutable(const std::string& line) {
  Mapping mapping;
  std::array<char, 5> mode{};
  int pathStart = 0;
  if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                  &mapping.start, &mapping.end, mode.data(), &mapping.fileOffset, &mapping.inode,
                  &pathStart) != 5 ||
      mode[2] != 'x') {
    return std::nullopt;
  }
  mapping.path = cutText(std::string_view(line).substr(pathStart), wire::kMaxNameBytes);
  return mapping;
}

// After an upgrade the path leads to another file, whose symbols would be wrong. The program itself
// can still be reached.
Descriptor openMapped(const Mapping& mapping) {
  for (const char* path : {mapping.path.c_str(), "/proc/self/exe"}) {
    // Asking first keeps a slow file system from holding up a fork, which waits for the opening.
    const auto isMapped = [&](const struct stat& file) {
      return S_ISREG(file.st_mode) && file.st_ino == mapping.inode;
    };
    struct stat file {};
    if (mapping.inode == 0 || stat(path, &file) != 0 || !isMapped(file)) {
      continue;
    }
    Descriptor opened([&] { return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); });
    if (opened && fstat(opened.get(), &file) == 0 && isMapped(file)) {
      return opened;
    }
  }
  return {};
}

}  // namespace

void Mappings::announce(std::uintptr_t address, DaemonLink& link) {
  Entry* entry = find(address);
  if (Clock::now() - readAt_ > (entry == nullptr ? kSoonestReread : kLatestReread)) {
    reread();
    entry = find(address);
  }
  if (entry != nullptr && !std::exchange(entry->sent, true)) {
    Descriptor file = openMapped(entry->mapping);
    const bool hasFile = static_cast<bool>(file);
    link.attach(std::move(file));
    appendMapping(entry->mapping, hasFile, link.unsent());
  }
}

void Mappings::startConnection() {
  for (Entry& entry : entries_) {
    entry.sent = false;
  }
}

Mappings::Entry* Mappings::find(std::uintptr_t address) {
  const auto found = std::ranges::upper_bound(entries_, address, {},
                                              [](const Entry& entry) { return entry.mapping.end; });
  return found != entries_.end() && found->mapping.start <= address ? &*found : nullptr;
}

void Mappings::reread() {
  const std::string text = readSystemFile("/proc/self/maps");
  std::vector<Entry> entries;
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos;
       start = end + 1) {
    if (std::optional<Mapping> mapping = parseExecutable(text.substr(start, end - start))) {
      const Entry* known = find(mapping->start);
      // The path is left out of this. Once the file is deleted it changes, and the daemon's
      // descriptor is the only way to the symbols.
      const auto identity = [](const Mapping& m) {
        return std::tie(m.start, m.end, m.fileOffset, m.inode);
      };
      const bool sent =
          known != nullptr && known->sent && identity(known->mapping) == identity(*mapping);
      entries.push_back({*std::move(mapping), sent});
    }
  }
  entries_ = std::move(entries);
  readAt_ = Clock::now();
}

}  // namespace hotframe::agent
