#include "daemon/net/target.h"

#include <absl/strings/str_split.h>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "daemon/text/escape.h"

namespace hotframe {

std::string percentEncode(std::string_view bytes) {
  return boost::urls::encode(bytes, boost::urls::unreserved_chars);
}

std::string percentDecode(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) {
    throw UsageError(quote(text) + " has a % without two hexadecimal digits: write it as %25");
  }
  boost::urls::encoding_opts options;
  options.space_as_plus = true;
  return encoded->decode(options);
}

std::string encodeTarget(const Target& target) {
  auto text = target.path;
  for (char separator = '?'; const auto& [name, value] : target.parameters.entries()) {
    text += std::exchange(separator, '&') + percentEncode(name) + '=' + percentEncode(value);
  }
  return text;
}

Target decodeTarget(std::string_view text) {
  Target target{std::string(text.substr(0, text.find('?')))};
  const std::string query(text.substr(std::min(text.size(), target.path.size() + 1)));
  for (const auto piece : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(piece, absl::MaxSplits('=', 1));
    target.parameters.add(percentDecode(pair.first), percentDecode(pair.second));
  }
  return target;
}

}  // namespace hotframe
