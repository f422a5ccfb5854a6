// How a framework's code reports a request's route, or asks to be called again later to look for
// it.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace hotframe::php {

// One request's, on PHP's thread.
class RouteWatch {
 public:
  // Each includes those before it.
  enum class When { kNever, kAtTheEnd, kAtTicks, kAtFiles };
  using Look = void (*)(When now) noexcept;

  void lookAgain(When when, Look look = nullptr) noexcept {
    when_ = when;
    look_ = look;
  }
  // If that is what it looks for at ticks.
  void lookAlsoAtFiles(Look look) noexcept {
    when_ = when_ == When::kAtTicks && look_ == look ? When::kAtFiles : when_;
  }
  void lookOnlyAtTheEnd() noexcept { when_ = std::min(when_, When::kAtTheEnd); }
  void lookIfDue(When now) const noexcept {
    if (when_ >= now) {
      look_(now);
    }
  }

 private:
  When when_ = When::kNever;
  Look look_ = nullptr;
};

// False once a route has been offered, so that a request keeps it through its sub-requests.
bool awaitsRoute() noexcept;

// The daemon stores these as they are, so no part may be text that a client chose.
void offerRoute(std::initializer_list<std::string_view> parts) noexcept;
// Leaves out the regular expressions in `{id:[0-9]+}` and `(?P<id>\d+)`.
void offerPattern(std::string_view prefix, std::string_view pattern) noexcept;
// For routes that are kinds of page: a page that does not exist is of no kind.
bool offerNotFoundIf404() noexcept;

}  // namespace hotframe::php
