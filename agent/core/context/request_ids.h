// What a web request is known by in logs and traces. Any client can choose these, so by default
// only text that has the form of an id is taken.
#pragma once

#include <string>
#include <string_view>

namespace hotframe::agent {

// Each may be empty.
struct RequestIds {
  std::string_view request{};
  std::string_view trace{};
  std::string_view span{};
};

class IdHeaders {
 public:
  // Takes none.
  IdHeaders() = default;
  // `header` names the header with the request's id, or is wire::kUsualIdHeaders.
  explicit IdHeaders(std::string_view header);

  // `find` gets a header's name in lowercase and its name in $_SERVER, both of which end in a NUL.
  template <typename Find>
  RequestIds read(const Find& find) const {
    if (header_.empty()) {
      return {};
    }
    RequestIds ids = parseTraceparent(find("traceparent", "HTTP_TRACEPARENT"));
    ids.request = find(header_, variable_);
    if (!isChosen_ && !looksLikeId(ids.request)) {
      ids.request = find("", "UNIQUE_ID");
      ids.request = looksLikeId(ids.request) ? ids.request : "";
    }
    return ids;
  }

 private:
  static RequestIds parseTraceparent(std::string_view text) noexcept;
  static bool looksLikeId(std::string_view text) noexcept;

  std::string header_;
  std::string variable_;
  bool isChosen_ = false;
};

}  // namespace hotframe::agent
