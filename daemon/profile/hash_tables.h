// The daemon's open-addressing hash tables. They are Boost's, which stay sound when they fail to
// grow. Some releases of Abseil's then crash in their destructor.
#pragma once

#include <absl/hash/hash.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

namespace hotframe {

// Its seed differs in each process, so that a file cannot be made of keys that collide.
template <typename Key>
struct SeededHash : absl::Hash<Key> {
  using is_avalanching = void;
};

template <typename Key, typename Value>
using HashMap = boost::unordered_flat_map<Key, Value, SeededHash<Key>>;

template <typename Key>
using HashSet = boost::unordered_flat_set<Key, SeededHash<Key>>;

}  // namespace hotframe
