// Puts drivers in front of built-in functions. In a request that is not profiled, a hook only jumps
// to its function.
#pragma once

#include <atomic>
#include <unordered_map>

#include "agent/php/calls/call.h"

namespace hotframe::php {

class CallHooks {
 public:
  using Watcher = void (*)(Call&);
  // For functions that mostly have nothing to do with a server: whether this call may.
  using Filter = bool (*)(const zend_execute_data&) noexcept;

  // Earlier ones have taken so many hooks.
  explicit CallHooks(std::size_t taken) : taken_(taken) {}

  // Those that this PHP has of some names, with spaces between them. A hook also serves the
  // function's aliases and inherited copies, and the first hook for it counts.
  void add(std::string_view names, Watcher watcher, std::string_view label = {},
           Filter filter = nullptr);
  void add(const zend_internal_function& function, Watcher watcher, std::string_view label,
           Filter filter = nullptr);
  // Returns how many are taken now.
  std::size_t install() const noexcept;

 private:
  const std::size_t taken_;
  std::unordered_map<zif_handler, zif_handler> replacements_;
};

// The handlers of a class can be reached only through an object. This does nothing unless `plain`
// is still null.
template <typename Handler>
void wrapObjectHandler(const zend_object& object, Handler zend_object_handlers::*member,
                       std::type_identity_t<Handler> ours, std::atomic<Handler>& plain) noexcept {
  Handler& slot = const_cast<zend_object_handlers*>(object.handlers)->*member;
  if (Handler none = nullptr; plain.load(std::memory_order_relaxed) == nullptr &&
                              plain.compare_exchange_strong(none, loadRacy(slot))) {
    __atomic_store_n(&slot, ours, __ATOMIC_RELEASE);
  }
}

}  // namespace hotframe::php
