#include "daemon/web/page.h"

#include <array>
#include <stdexcept>

namespace hotframe {
namespace {

using namespace std::string_view_literals;

constexpr std::array kPageFiles{
#ifdef HOTFRAME_WEB
#include "page_files.inc"
#else
    PageFile{"/", "text/plain; charset=utf-8",
             "This hotframe was built without its web page. Install Node.js and npm, and build it "
             "again with -DHOTFRAME_WEB=ON. The API under api/v1/ works without it.\n"},
#endif
};

constexpr auto kPageHeaders = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
});

}  // namespace

std::optional<PageFile> findPageFile(std::string_view path) {
  for (const auto& file : kPageFiles) {
    if (file.path == path) {
      return file;
    }
  }
  return std::nullopt;
}

std::string_view startOfPageFile() {
  // Without a slash, so that no URL leads to it.
  if (const auto start = findPageFile("start-of-file")) {
    return start->body;
  }
  throw std::runtime_error(
      "this build has no web page: install Node.js and npm, and build with -DHOTFRAME_WEB=ON");
}

std::span<const std::pair<std::string_view, std::string_view>> pageHeaders() {
  return kPageHeaders;
}

}  // namespace hotframe
