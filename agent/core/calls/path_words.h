// Decides which words of an outbound URL's path may leave the process. In /customers/ada, "ada"
// could be a person or an endpoint. So a word stays only if the running code contains it, or if
// many APIs use it. Any other segment becomes {name}, and so does one that follows a word for
// people, such as "customers".
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hotframe::agent {

class PathWords {
 public:
  using Literals = std::vector<std::string_view>;
  // Adds the strings in the code that is making the request. It is asked at most once for a path.
  using Gather = void (*)(Literals&);

  explicit PathWords(Gather gather) : gather_(gather) {}

  // The path has the placeholders of routes, and starts with a slash.
  std::string withoutValues(std::string_view path);

 private:
  // `before` is the path up to the segment, without its values.
  bool isOfTheProgram(std::string_view segment, std::string_view before);
  bool mayStay(std::string_view word, std::string_view before);
  bool isSpelt(std::string_view word, std::string_view before);

  const Gather gather_;
  bool hasGathered_ = false;
  Literals literals_;
  Literals paths_;                         // those with a slash
  std::array<std::uint64_t, 256> kept_{};  // digests of words in their places
};

}  // namespace hotframe::agent
