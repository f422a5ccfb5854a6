#include "agent/php/source_names.h"

#include <functional>
#include <utility>

#include "proto/cut_text.h"
#include "proto/framing.h"

namespace hotframe::php {

std::size_t SourceNames::chainOf(std::string_view name) noexcept {
  return std::hash<std::string_view>{}(name) % kChains;
}

void SourceNames::remember(std::string_view name) noexcept {
  name = cutText(name, wire::kMaxNameBytes);
  if (bytes_ > kMaxBytes || has(name)) {
    return;
  }
  std::atomic<const Name*>& chain = chains_[chainOf(name)];
  try {
    chain.store(new Name{chain.load(std::memory_order_relaxed), std::string(name)},
                std::memory_order_release);
    bytes_ += sizeof(Name) + name.size();
  } catch (const std::bad_alloc&) {
    // Its frames will be [unresolved].
  }
}

bool SourceNames::has(std::string_view name) const noexcept {
  const Name* known = chains_[chainOf(name)].load(std::memory_order_acquire);
  while (known != nullptr && known->text != name) {
    known = known->next;
  }
  return known != nullptr;
}

void SourceNames::clear() noexcept {
  for (std::atomic<const Name*>& chain : chains_) {
    for (const Name* name = chain.exchange(nullptr); name != nullptr;) {
      delete std::exchange(name, name->next);
    }
  }
  bytes_ = 0;
  templates_.clear();
}

}  // namespace hotframe::php
