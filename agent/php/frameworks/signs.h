// A sign is a call of a built-in function that a framework makes at the moment that matters, such
// as right after routing. It is exact, and unlike an observer it costs other calls nothing.
//
// The built-in must not be one that PHP turns into an opcode or calls without a frame. It may leave
// by longjmp, so nothing with a destructor is held across it.
#pragma once

#include "agent/php/frameworks/live_values.h"

namespace hotframe::php {

// In MINIT, since the JIT copies the addresses of handlers. Names are in lower case, and a method
// is "class::method". A built-in that this PHP lacks is skipped.
void wrapBuiltIn(std::string_view name, zif_handler ours, zif_handler& plain) noexcept;

// `Look` gets the built-in's own frame. `Use` tells apart several built-ins with the same one.
template <void (*Look)(LiveFrame call) noexcept, int Use = 0>
void lookBefore(std::string_view builtIn) noexcept {
  static zif_handler plain;
  wrapBuiltIn(
      builtIn,
      [](INTERNAL_FUNCTION_PARAMETERS) {
        Look(LiveFrame(execute_data));
        plain(INTERNAL_FUNCTION_PARAM_PASSTHRU);
      },
      plain);
}

template <void (*Look)(LiveFrame call, const zval* result) noexcept, int Use = 0>
void lookAfter(std::string_view builtIn) noexcept {
  static zif_handler plain;
  wrapBuiltIn(
      builtIn,
      [](INTERNAL_FUNCTION_PARAMETERS) {
        plain(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        Look(LiveFrame(execute_data), return_value);
      },
      plain);
}

}  // namespace hotframe::php
