#include "agent/php/source_names.h"

#include <functional>
#include <utility>

#include "proto/cut_text.h"
#include "proto/framing.h"

namespace hotframe::php {

std::size_t SourceNames::chainOf(std::string_view name) noexcept {
  return std::hash<std::string_view>{}(name) % kChains;
}

void SourceNames::remember(std::string_view name, std::uintptr_t address) noexcept {
  name = cutText(name, wire::kMaxNameBytes);
  Name* known = find(name);
  known = known != nullptr ? known : add(name);
  if (known != nullptr) {
    known->lastAddress.store(address, std::memory_order_relaxed);
  }
  byAddress_[slotOf(address)].store(known, std::memory_order_release);
}

std::string_view SourceNames::nameAt(std::uintptr_t address) const noexcept {
  const Name* name = byAddress_[slotOf(address)].load(std::memory_order_acquire);
  return name != nullptr && name->lastAddress.load(std::memory_order_relaxed) == address
             ? name->text
             : std::string_view();
}

SourceNames::Name* SourceNames::find(std::string_view name) const noexcept {
  Name* known = chains_[chainOf(name)].load(std::memory_order_acquire);
  while (known != nullptr && known->text != name) {
    known = known->next;
  }
  return known;
}

SourceNames::Name* SourceNames::add(std::string_view name) noexcept {
  if (bytes_ > kMaxBytes) {
    return nullptr;
  }
  std::atomic<Name*>& chain = chains_[chainOf(name)];
  try {
    auto* added = new Name{chain.load(std::memory_order_relaxed), std::string(name)};
    chain.store(added, std::memory_order_release);
    bytes_ += sizeof(Name) + name.size();
    return added;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void SourceNames::clear() noexcept {
  for (std::atomic<const Name*>& slot : byAddress_) {
    slot = nullptr;
  }
  for (std::atomic<Name*>& chain : chains_) {
    for (const Name* name = chain.exchange(nullptr); name != nullptr;) {
      delete std::exchange(name, name->next);
    }
  }
  bytes_ = 0;
  templates_.clear();
}

}  // namespace hotframe::php
