// A flame graph in one SVG file, root at the top, that fills the width it is given. Each frame is a
// nested <svg>, which clips its label.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/formats/svg_page.h"
#include "daemon/formats/writers.h"
#include "daemon/profile/category.h"
#include "daemon/profile/projections/cut_tree.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

constexpr std::size_t kMaxSvgFrames = 30'000;
constexpr int kRowHeight = 18;
constexpr int kHeaderHeight = 100;

// Of text that is printable already. XML has no way to spell U+FFFE and U+FFFF.
std::string xmlText(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()}, {{"&", "&amp;"},
                                                          {"<", "&lt;"},
                                                          {">", "&gt;"},
                                                          {"\xef\xbf\xbe", R"(\xef\xbf\xbe)"},
                                                          {"\xef\xbf\xbf", R"(\xef\xbf\xbf)"}});
}

// Without PHP's namespace or a script's folder, which would fill a narrow frame.
std::string shortName(const Function& function) {
  const auto cut = function.name.rfind(function.kind == FunctionKind::kScript ? '/' : '\\');
  return printable(std::string_view(function.name).substr(cut + 1));
}

class FlameGraph {
 public:
  explicit FlameGraph(const Excerpt& excerpt)
      : excerpt_(excerpt), whole_(excerpt.profile.sampled()) {
    const FunctionList functions(excerpt.profile.dictionary);
    const auto tree = wholeTreeOf(excerpt.profile, functions.numbers());
    // The time of the frames that are not drawn stays in their callers' width.
    const auto narrow = tree.heaviestOver(kMaxSvgFrames);
    const Function all{.name = "[all]", .kind = FunctionKind::kMarker};
    draw({all.name, "", &all}, tree.nodes.front());
    nextX_.emplace_back();
    tree.walk(
        [&](const CallTree::Node& node) {
          if (node.total <= narrow) {
            return false;
          }
          draw(functions.entries()[node.function], node);
          nextX_.push_back(nextX_.back());
          return true;
        },
        [&](const CallTree::Node& node) {
          nextX_.pop_back();
          addTo(nextX_.back(), node.total);
        });
    summary_ = amount(whole_) + " in all";
    if (narrow > Amount{}) {
      summary_ += fmt::format("; frames of {} or less are not drawn", amount(narrow));
    }
  }

  std::string page() const {
    std::string legend;
    for (int x = 0; const auto category : categories_) {
      const auto name = nameOf(category);
      legend += fmt::format(
          R"g(<g class="{0}" transform="translate({1} 54)"><rect width="12" height="12" rx="2"/>)g"
          R"(<text x="16" y="10">{0}</text></g>)",
          name, x);
      x += 34 + 7 * static_cast<int>(name.size());
    }
    return fmt::format(R"svg(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="{height}">
<title>{title}</title>
<style>{style}</style>
<svg x="1%" width="98%">
<text id="title" y="24">{title}</text>
<text id="summary" y="43">{summary}</text>
<g id="legend">{legend}</g>
<text id="status" y="89"></text>
<foreignObject id="controls" x="75%" y="44" width="25%" height="26"><input xmlns="http://www.w3.org/1999/xhtml" id="search" type="search" placeholder="Search (/)" aria-label="Search"/></foreignObject>
<g id="frames">
{frames}</g>
</svg>
<script><![CDATA[{script}]]></script>
</svg>
)svg",
                       fmt::arg("height", kHeaderHeight + (rows_ + 1) * kRowHeight),
                       fmt::arg("title", xmlText(excerpt_.title)), fmt::arg("style", kSvgStyle),
                       fmt::arg("summary", xmlText(summary_)), fmt::arg("legend", legend),
                       fmt::arg("frames", frames_), fmt::arg("script", kSvgScript));
  }

 private:
  std::string amount(Amount weight) const {
    const auto& unit = excerpt_.unit;
    const auto text = formatAmount(unit.amount(weight), unit.name);
    return unit.isTime() || unit.name == "bytes" ? text : text + " " + excerpt_.measure();
  }

  double percentOf(Amount weight) const {
    return whole_ > Amount{} ? 100 * weight.real() / whole_.real() : 0;
  }

  void draw(const FunctionList::Entry& entry, const CallTree::Node& node) {
    const auto x = nextX_.empty() ? Amount{} : nextX_.back();
    const auto category = node.generated > node.total / 2
                              ? Category::kJit
                              : categoryOf(*entry.function, JitTier::kUnknown);
    auto details = fmt::format("{}\n{} ({:.2f}%), self {}", entry.name, amount(node.total),
                               percentOf(node.total), amount(node.self));
    if (!entry.file.empty()) {
      const auto line = entry.function->firstLine;
      details += line != 0 ? fmt::format("\n{}:{}", entry.file, line) : "\n" + entry.file;
    }
    fmt::format_to(
        std::back_inserter(frames_),
        R"(<svg class="{} s{}" x="{:.4f}%" y="{}" width="{:.4f}%" height="17" data-x="{}" data-w="{}">)"
        R"(<title>{}</title><rect width="100%" height="17"/><text x="4" y="13">{}</text></svg>)"
        "\n",
        nameOf(category), node.function % 3, percentOf(x),
        kHeaderHeight + nextX_.size() * kRowHeight, percentOf(node.total), excerpt_.unit.amount(x),
        excerpt_.unit.amount(node.total), xmlText(details), xmlText(shortName(*entry.function)));
    limitExport(frames_.size());
    categories_.insert(category);
    rows_ = std::max(rows_, nextX_.size() + 1);
  }

  const Excerpt& excerpt_;
  Amount whole_;
  std::vector<Amount> nextX_;  // where the next frame starts, in each open row below the root
  std::size_t rows_ = 0;
  std::set<Category> categories_;
  std::string frames_;
  std::string summary_;
};

}  // namespace

std::string toSvg(const Excerpt& excerpt) { return FlameGraph(excerpt).page(); }

}  // namespace hotframe
