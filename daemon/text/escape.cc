#include "daemon/text/escape.h"

#include <fmt/core.h>

#include <boost/nowide/utf/utf.hpp>

#include "proto/cut_text.h"

namespace hotframe {
namespace {

namespace utf = boost::nowide::utf;

// C0, DEL and C1, then the line separators and the marks that reorder the text around them.
bool isControl(utf::code_point c) {
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

std::string escape(std::string_view bytes, bool controls) {
  std::string text;
  text.reserve(bytes.size());
  for (const auto* at = bytes.begin(); at != bytes.end();) {
    const auto* next = at;
    const auto c = utf::utf_traits<char>::decode(next, bytes.end());
    if (c == utf::illegal || c == utf::incomplete || (controls && isControl(c))) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at++));
    } else {
      text.append(at, next);
      at = next;
    }
  }
  return text;
}

}  // namespace

std::string validUtf8(std::string_view bytes) { return escape(bytes, false); }

std::string printable(std::string_view bytes) { return escape(bytes, true); }

std::string quote(std::string_view bytes) {
  constexpr std::size_t kLongest = 256;
  return fmt::format("\"{}{}\"", printable(cutText(bytes, kLongest)),
                     bytes.size() > kLongest ? "..." : "");
}

}  // namespace hotframe
