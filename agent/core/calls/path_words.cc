#include "agent/core/calls/path_words.h"

#include "agent/core/calls/call_names.h"
#include "proto/route_shape.h"

namespace hotframe::agent {
namespace {

// These come from settings as often as from code. None is a common name of a person.
constexpr std::string_view kCommonWords =
    "access account accounts add address addresses admin ajax all api app apps articles assets "
    "auth "
    "authorize balance batch billing bulk callback cancel capture cart catalog categories charge "
    "charges chat check checkout clients collect comments completions config confirm connect "
    "contacts content count create current customer customers data delete details doc documents "
    "download email emails embeddings employees event events export feed file files get graphql "
    "groups health history hooks images import index info introspect inventory invoice invoices "
    "items jobs json jwks keys known latest list login logout logs lookup mail me media members "
    "messages metrics new notifications oauth oauth2 openid order orders patients payment payments "
    "payouts people ping posts prices product products profile profiles public query quotes rates "
    "refund refunds reports rest rpc search select send service services session sessions settings "
    "shipments siteverify soap stats status subscribers subscriptions sync token tokens track "
    "transactions transfers update upload user userinfo users validate verify webhook webhooks "
    "well wp";
constexpr std::string_view kCommonExtensions =
    ".asmx .aspx .css .csv .gif .htm .html .jpeg .jpg .js .json .pdf .php .png .rss .svc .svg .txt "
    ".webp .wsdl .xml .zip";
// Beside those that routes know. What follows is a person even if the code spells it out.
constexpr std::string_view kMorePeople =
    "accounts clients contacts customers employees patients subscribers";

bool isInPathWord(char c) {
  return route::isAlphanumeric(c) || c == '%' || static_cast<unsigned char>(c) >= 0x80;
}

bool isVersion(std::string_view word) {
  return word.size() > 1 && route::toLower(word[0]) == 'v' &&
         std::ranges::all_of(word.substr(1), route::isDigit);
}

bool hasWholeWord(std::string_view text, std::string_view word) {
  for (std::size_t at = 0; (at = text.find(word, at)) != text.npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !route::isAlphanumeric(text[at - 1])) &&
        (end == text.size() || !route::isAlphanumeric(text[end]))) {
      return true;
    }
  }
  return false;
}

bool isCommon(std::string_view word) {
  std::string lower;
  std::ranges::transform(word, std::back_inserter(lower), route::toLower);
  return hasWholeWord(kCommonWords, lower);
}

std::string_view lastSegmentOf(std::string_view before) {
  before.remove_suffix(1);
  return before.substr(before.rfind('/') + 1);
}

}  // namespace

std::string PathWords::withoutValues(std::string_view path) {
  hasGathered_ = false;
  std::string kept;
  while (!path.empty()) {
    const bool isLast = path.find('/') == path.npos;
    std::string_view segment = route::takeUntil(path, '/');
    std::string_view extension = route::extensionOf(segment);
    extension = route::isListed(extension, kCommonExtensions) ? extension : "";
    segment.remove_suffix(extension.size());
    kept += isOfTheProgram(segment, kept) ? segment : route::kName;
    kept.append(extension).append(isLast ? "" : "/");
  }
  return kept;
}

bool PathWords::isOfTheProgram(std::string_view segment, std::string_view before) {
  for (std::string_view rest = segment; !rest.empty();) {
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, isInPathWord));
    if (!word.empty() && !isVersion(word) && !mayStay(word, before)) {
      return false;
    }
    rest.remove_prefix(std::max({word.size(), route::placeholderAt(rest).size(), std::size_t{1}}));
  }
  return true;
}

bool PathWords::mayStay(std::string_view word, std::string_view before) {
  const std::uint64_t digest = digestOfText(word, digestOfText(before));
  std::uint64_t& known = kept_[digest % kept_.size()];
  if (known == digest || isCommon(word) ||
      (!route::isListed(lastSegmentOf(before), kMorePeople) && isSpelt(word, before))) {
    known = digest;
  }
  return known == digest;
}

bool PathWords::isSpelt(std::string_view word, std::string_view before) {
  if (!std::exchange(hasGathered_, true)) {
    literals_.clear();
    paths_.clear();
    gather_(literals_);
    std::ranges::copy_if(literals_, std::back_inserter(paths_),
                         [](std::string_view text) { return text.find('/') != text.npos; });
  }
  // What is added to a client's base URL needs no slash.
  const std::string_view parent = lastSegmentOf(before);
  const bool followsBase =
      parent.empty() || isVersion(parent) || route::isListed(parent, "api rest");
  return std::ranges::any_of(followsBase ? literals_ : paths_,
                             [&](auto text) { return hasWholeWord(text, word); });
}

}  // namespace hotframe::agent
