// Finds the entries of a sequence by their content. It holds only their ids, so that it stays in
// the processor's cache for longer.
#pragma once

#include <absl/container/flat_hash_set.h>

namespace hotframe {

// `Keys` has a static `hash` and `equal` for entries.
template <typename Id, typename Entries, typename Keys>
class ContentIndex {
 public:
  using Entry = std::remove_cvref_t<decltype(std::declval<const Entries&>()[Id{}])>;

  explicit ContentIndex(const Entries& entries)
      : ids_(kLeastCapacity, Key{&entries}, Key{&entries}) {}

  // It keeps its table.
  void clear() { ids_.erase(ids_.begin(), ids_.end()); }

  // Abseil's set cannot even be destroyed after it has failed to grow, so a larger one is made.
  void reserve(std::size_t entries) {
    if (entries >= ids_.capacity() / 8 * 7) {
      decltype(ids_) larger(entries + entries / 4 + kLeastCapacity, ids_.hash_function(),
                            ids_.key_eq());
      larger.insert(ids_.begin(), ids_.end());
      ids_.swap(larger);
    }
  }

  // If there is none like it, `add` is to add the entry and return its id.
  Id findOrAdd(const Entry& entry, const auto& add) {
    reserve(ids_.size() + 1);
    return *ids_.lazy_emplace(entry, [&](const auto& construct) { construct(add()); });
  }

  Id find(const Entry& entry, Id none) const {
    const auto at = ids_.find(entry);
    return at == ids_.end() ? none : *at;
  }

 private:
  static constexpr std::size_t kLeastCapacity = 15;

  // Both the hash and the equality.
  struct Key {
    using is_transparent = void;
    const Entries* entries;

    const Entry& resolve(Id id) const { return (*entries)[id]; }
    const Entry& resolve(const Entry& entry) const { return entry; }
    std::size_t operator()(const auto& key) const { return Keys::hash(resolve(key)); }
    bool operator()(const auto& a, const auto& b) const {
      return Keys::equal(resolve(a), resolve(b));
    }
  };

  absl::flat_hash_set<Id, Key, Key> ids_;
};

}  // namespace hotframe
