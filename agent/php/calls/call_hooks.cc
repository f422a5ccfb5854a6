#include "agent/php/calls/call_hooks.h"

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
  Operation::watch(call, hook.watcher);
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

void CallHooks::add(std::string_view names, Watcher watcher, std::string_view label,
                    Filter filter) {
  while (!names.empty()) {
    if (const zend_internal_function* function = builtInFunction(route::takeUntil(names, ' '))) {
      add(*function, watcher, label, filter);
    }
  }
}

void CallHooks::add(const zend_internal_function& function, Watcher watcher, std::string_view label,
                    Filter filter) {
  const std::size_t index = taken_ + replacements_.size();
  if (function.type == ZEND_INTERNAL_FUNCTION && function.handler != nullptr &&
      index < kMostHooks && replacements_.emplace(function.handler, kHookHandlers[index]).second) {
    Hook& hook = callHooks[index] = {function.handler, watcher, filter, {}, 0};
    hook.labelSize = static_cast<std::uint8_t>(label.copy(hook.label.data(), hook.label.size()));
  }
}

std::size_t CallHooks::install() const noexcept {
  const auto replaceIn = [this](HashTable& functions) {
    forEachPointer<zend_internal_function>(functions, [&](zend_internal_function& function) {
      if (function.type == ZEND_INTERNAL_FUNCTION) {
        if (const auto hook = replacements_.find(function.handler); hook != replacements_.end()) {
          function.handler = hook->second;
        }
      }
    });
  };
  replaceIn(*CG(function_table));
  forEachPointer<zend_class_entry>(*CG(class_table),
                                   [&](zend_class_entry& type) { replaceIn(type.function_table); });
  return taken_ + replacements_.size();
}

}  // namespace hotframe::php
