// The web page's files, which are inside the program.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace hotframe {

struct PageFile {
  std::string_view path;
  std::string_view contentType;
  std::string_view body;
};

// By a URL's path, such as "/" or "/page.js". The files hold no data, so they need no token. In a
// build without the page there is only "/", which says so.
std::optional<PageFile> findPageFile(std::string_view path);

// The page as one file with its own policy, up to where the data goes at the end of its body.
// Throws in a build without the page.
std::string_view startOfPageFile();

// The content security policy and the other headers for everything that a browser may fetch, the
// API's answers included.
std::span<const std::pair<std::string_view, std::string_view>> pageHeaders();

}  // namespace hotframe
