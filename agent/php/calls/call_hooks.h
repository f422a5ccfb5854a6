// Puts drivers in front of built-in functions. In a request that is not profiled, a hook only jumps
// to its function.
#pragma once

#include <unordered_map>

#include "agent/php/calls/call.h"

namespace hotframe::php {

class CallHooks {
 public:
  using Watcher = void (*)(Call&);
  // For functions that mostly have nothing to do with a server: whether this call may.
  using Filter = bool (*)(const zend_execute_data&) noexcept;

  // "function" or "class::method", in lower case. Null if this PHP has none.
  static zend_internal_function* find(std::string_view name) noexcept;
  static zend_class_entry* findClass(std::string_view name) noexcept;

  // Those that this PHP has of some names, with spaces between them. A hook also serves the
  // function's aliases and inherited copies, and the first hook for it counts.
  void add(std::string_view names, Watcher watcher, std::string_view label = {},
           Filter filter = nullptr);
  void add(const zend_internal_function& function, Watcher watcher, std::string_view label,
           Filter filter = nullptr);
  void install() const noexcept;

 private:
  std::unordered_map<zif_handler, zif_handler> replacements_;
};

}  // namespace hotframe::php
