#include "agent/php/frameworks/templates.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "agent/core/os/kept_errno.h"
#include "agent/php/calls/place_names.h"
#include "agent/php/engine.h"
#include "proto/cut_text.h"
#include "proto/framing.h"

namespace hotframe::php {
namespace {

std::uint64_t stampOf(const char* path) {
  struct stat file {};
  return stat(path, &file) != 0
             ? 0
             : digestOfWords({file.st_ino, static_cast<std::uint64_t>(file.st_size),
                              static_cast<std::uint64_t>(file.st_mtim.tv_sec),
                              static_cast<std::uint64_t>(file.st_mtim.tv_nsec)});
}

// Drupal gives Twig some paths from the working folder.
void makeAbsolute(std::string& path) {
  std::array<char, MAXPATHLEN> whole;
  if (!path.starts_with('/') && expand_filepath(path.c_str(), whole.data()) != nullptr &&
      stampOf(whole.data()) != 0) {
    path = whole.data();
  }
}

}  // namespace

std::string readSmallFile(const std::string& path) {
  constexpr off_t kLargest = 1 << 20;
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > kLargest) {
    return {};
  }
  std::string text(file.st_size, '\0');
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) {
    return {};
  }
  const bool whole = read(descriptor, text.data(), text.size()) == file.st_size;
  close(descriptor);
  text.resize(whole ? text.size() : 0);
  return text;
}

bool Templates::isDrupals(std::string_view path) noexcept {
  return path.find('/', path.size() - 47) == path.npos && path.find("/twig/") != path.npos;
}

std::size_t Templates::slotOf(const Slots& slots, std::string_view key) noexcept {
  // Every key ends in a hash.
  constexpr std::size_t kTelling = 16;
  const std::string_view end = key.substr(key.size() - std::min(key.size(), kTelling));
  for (std::size_t slot = std::hash<std::string_view>{}(end);; ++slot) {
    const Entry* entry = slots[slot % slots.size()].load(std::memory_order_acquire);
    if (entry == nullptr || entry->key == key) {
      return slot % slots.size();
    }
  }
}

Templates::Entry* Templates::entryOf(std::string_view key) const noexcept {
  const Slots* slots = slots_.load(std::memory_order_relaxed);
  return slots == nullptr ? nullptr : (*slots)[slotOf(*slots, key)].load(std::memory_order_relaxed);
}

// A reader may still be using the entry that this replaces.
Templates::Entry* Templates::keep(std::string_view key, std::optional<Template> found) {
  if (found) {
    found->name.resize(cutText(found->name, wire::kMaxNameBytes).size());
    found->path.resize(cutText(found->path, wire::kMaxNameBytes).size());
  }
  Entry* known = entryOf(key);
  if (known != nullptr && (!found || known->found == found)) {
    return known;
  }
  if (count_ == kMost || bytes_ > kMaxBytes) {
    return known;
  }
  if (slots_.load(std::memory_order_relaxed) == nullptr) {
    slots_.store(new Slots{}, std::memory_order_release);
  }
  auto* entry = new Entry{std::string(key), std::move(found)};
  entry->replaced.reset(known);
  ++count_;
  bytes_ += sizeof(Entry) + key.size();
  if (const std::optional<Template>& added = entry->found) {
    bytes_ += added->name.size() + added->path.size() + added->lines.size() * sizeof(std::uint32_t);
  }
  Slots& slots = *slots_.load(std::memory_order_relaxed);
  slots[slotOf(slots, key)].store(entry, std::memory_order_release);
  return entry;
}

void Templates::fileLoaded(const zend_op_array& script) noexcept {
  const std::string_view path = view(script.filename);
  // Opcache moves a script when it compiles it again. Any other is looked at once in a request.
  const bool shared = (GC_FLAGS(script.filename) & IS_STR_PERMANENT) != 0;
  const std::uint64_t load =
      digestOfWords({shared ? addressOf(script.opcodes) : requests_, script.last, script.line_end});
  Entry* entry = entryOf(path);
  if (entry != nullptr ? entry->load == load : count_ == kMost || bytes_ > kMaxBytes) {
    return;
  }
  const agent::KeptErrno kept;
  try {
    const std::uint64_t file = stampOf(ZSTR_VAL(script.filename));
    if (entry == nullptr || entry->file != file) {
      const std::string compiled = readSmallFile(std::string(path));
      std::optional<Template> found = readBlade(compiled);
      found = found ? std::move(found) : readTwig(compiled);
      if (found) {
        makeAbsolute(found->path);
      }
      entry = keep(path, std::move(found));
    }
    if (entry != nullptr) {
      entry->load = load;
      entry->file = file;
    }
  } catch (const std::bad_alloc&) {
    // Its frames keep the names of their compiled code.
  }
}

// Twig evaluates its code when it has no cache, and all such code has the same file name.
void Templates::codeEvaluated(std::string_view code) noexcept {
  constexpr std::size_t kHeadBytes = 4096;
  const std::string_view type =
      code.starts_with("?><?php") ? twigClassIn(code.substr(0, kHeadBytes)) : "";
  try {
    if (!type.empty()) {
      keep(type, readTwig(code));
    }
  } catch (const std::bad_alloc&) {
    // As above.
  }
}

Templates::Number Templates::find(std::string_view file,
                                  std::string_view className) const noexcept {
  const Slots* slots = slots_.load(std::memory_order_acquire);
  if (slots == nullptr) {
    return Number::kNone;
  }
  for (const std::string_view key : {mayBeCompiled(file) ? file : "", twigClassIn(className)}) {
    if (!key.empty()) {
      const std::size_t slot = slotOf(*slots, key);
      const Entry* entry = (*slots)[slot].load(std::memory_order_acquire);
      if (entry != nullptr && entry->key == key && entry->found) {
        return static_cast<Number>(slot + 1);
      }
    }
  }
  return Number::kNone;
}

// An entry that has a template is only replaced by another that has one.
const Template& Templates::operator[](Number number) const noexcept {
  const Slots& slots = *slots_.load(std::memory_order_acquire);
  return *slots[static_cast<std::size_t>(number) - 1].load(std::memory_order_acquire)->found;
}

void Templates::clear() noexcept {
  if (const std::unique_ptr<Slots> slots{slots_.exchange(nullptr)}) {
    for (const std::atomic<Entry*>& slot : *slots) {
      for (std::unique_ptr<Entry> entry(slot.load()); entry;) {
        entry = std::move(entry->replaced);
      }
    }
  }
  count_ = 0;
  bytes_ = 0;
}

}  // namespace hotframe::php
