// Finds the entries of a sequence by their content. It holds only their ids, so that it stays in
// the processor's cache for longer.
#pragma once

#include "daemon/profile/hash_tables.h"

namespace hotframe {

// `Keys` has a static `hash` and `equal` for entries.
template <typename Id, typename Entries, typename Keys>
class ContentIndex {
 public:
  using Entry = std::remove_cvref_t<decltype(std::declval<const Entries&>()[Id{}])>;

  explicit ContentIndex(const Entries& entries) : ids_(0, Key{&entries}, Key{&entries}) {}

  // It keeps its table.
  void clear() { ids_.clear(); }
  void reserve(std::size_t entries) { ids_.reserve(entries); }

  // If there is none like it, `add` is to add the entry and return its id.
  Id findOrAdd(const Entry& entry, const auto& add) {
    if (const auto at = ids_.find(entry); at != ids_.end()) {
      return *at;
    }
    // First, so that a shortage of memory leaves no entry that the index lacks.
    if (ids_.size() == ids_.max_load()) {
      ids_.reserve(ids_.size() + ids_.size() / 2 + 1);
    }
    return *ids_.insert(add()).first;
  }

  Id find(const Entry& entry, Id none) const {
    const auto at = ids_.find(entry);
    return at == ids_.end() ? none : *at;
  }

 private:
  // Both the hash and the equality.
  struct Key {
    using is_transparent = void;
    using is_avalanching = void;
    const Entries* entries;

    const Entry& resolve(Id id) const { return (*entries)[id]; }
    const Entry& resolve(const Entry& entry) const { return entry; }
    std::size_t operator()(const auto& key) const { return Keys::hash(resolve(key)); }
    bool operator()(const auto& a, const auto& b) const {
      return Keys::equal(resolve(a), resolve(b));
    }
  };

  boost::unordered_flat_set<Id, Key, Key> ids_;
};

}  // namespace hotframe
