#include "agent/php/calls/call_hooks.h"

#include "agent/php/error_log.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

struct Hook {
  zif_handler plain;
  CallHooks::Watcher watcher;
  CallHooks::Filter filter;
  std::array<char, 39> label;
  std::uint8_t labelSize;
};

// Redis and RedisCluster have about 250 commands each.
constexpr std::size_t kMostHooks = 768;
std::array<Hook, kMostHooks> callHooks;

[[gnu::noinline]] void watchCall(zend_execute_data* frame, zval* result, const Hook& hook,
                                 CallState& state) {
  Call call(state, hook.plain, {hook.label.data(), hook.labelSize}, *frame, *result);
  try {
    hook.watcher(call);
  } catch (const std::exception& error) {
    logOnce(error.what());
  }
  if (call.finish()) {
    zend_bailout();
  }
  if (!call.hasRun()) {
    hook.plain(frame, result);
  }
}

[[gnu::noinline]] void dispatch(zend_execute_data* frame, zval* result, const Hook& hook) {
  CallState* state = hook.filter == nullptr || hook.filter(*frame) ? callState() : nullptr;
  if (state != nullptr) {
    watchCall(frame, result, hook, *state);
  } else {
    hook.plain(frame, result);
  }
}

// Each hook has a handler of its own, since the frame's function may be any copy or closure of it.
template <std::size_t kIndex>
void ZEND_FASTCALL hookHandler(zend_execute_data* frame, zval* result) {
  dispatch(frame, result, callHooks[kIndex]);
}

constexpr auto kHookHandlers = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array<zif_handler, kMostHooks>{hookHandler<kIndex>...};
}
(std::make_index_sequence<kMostHooks>());

}  // namespace

zend_class_entry* CallHooks::findClass(std::string_view name) noexcept {
  return static_cast<zend_class_entry*>(
      zend_hash_str_find_ptr(CG(class_table), name.data(), name.size()));
}

zend_internal_function* CallHooks::find(std::string_view name) noexcept {
  const std::size_t colons = name.find("::");
  if (colons == name.npos) {
    return builtInFunction(name);
  }
  const zend_class_entry* type = findClass(name.substr(0, colons));
  name.remove_prefix(colons + 2);
  return type == nullptr ? nullptr
                         : static_cast<zend_internal_function*>(zend_hash_str_find_ptr(
                               &type->function_table, name.data(), name.size()));
}

void CallHooks::add(std::string_view names, Watcher watcher, std::string_view label,
                    Filter filter) {
  while (!names.empty()) {
    if (const zend_internal_function* function = find(route::takeUntil(names, ' '))) {
      add(*function, watcher, label, filter);
    }
  }
}

void CallHooks::add(const zend_internal_function& function, Watcher watcher, std::string_view label,
                    Filter filter) {
  const std::size_t index = replacements_.size();
  if (function.type == ZEND_INTERNAL_FUNCTION && function.handler != nullptr &&
      index < kMostHooks && replacements_.emplace(function.handler, kHookHandlers[index]).second) {
    Hook& hook = callHooks[index] = {function.handler, watcher, filter, {}, 0};
    hook.labelSize = static_cast<std::uint8_t>(label.copy(hook.label.data(), hook.label.size()));
  }
}

void CallHooks::install() const noexcept {
  const auto replaceIn = [this](HashTable* functions) {
    void* entry = nullptr;
    ZEND_HASH_FOREACH_PTR(functions, entry) {
      auto* function = static_cast<zend_internal_function*>(entry);
      if (function->type == ZEND_INTERNAL_FUNCTION) {
        if (const auto hook = replacements_.find(function->handler); hook != replacements_.end()) {
          function->handler = hook->second;
        }
      }
    }
    ZEND_HASH_FOREACH_END();
  };
  replaceIn(CG(function_table));
  void* type = nullptr;
  ZEND_HASH_FOREACH_PTR(CG(class_table), type) {
    replaceIn(&static_cast<zend_class_entry*>(type)->function_table);
  }
  ZEND_HASH_FOREACH_END();
}

}  // namespace hotframe::php
