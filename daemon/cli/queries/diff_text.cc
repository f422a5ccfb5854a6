#include "daemon/cli/queries/diff_text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "daemon/cli/terminal.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

// A pull request chooses the names of its code, which must not become markup, links, mentions or
// emoji. GitHub finds the last three after it has read the escapes, so an invisible space breaks
// them up.
std::string asMarkdown(std::string_view text, std::size_t mostBytes = 200) {
  std::string safe;
  const auto shown = cutText(text, mostBytes);
  const std::string plain = printable(shown);
  const auto isBrokenAt = [&](std::size_t at) {
    static const RE2 kBefore("(?i)(?:[@#]|gh-|www)$", RE2::Latin1);
    static const RE2 kAfterColon(R"(^(?://|[\w+-]+:))", RE2::Latin1);
    const std::string before = plain.substr(0, at);
    return RE2::PartialMatch(before, kBefore) ||
           (before.ends_with(':') && RE2::PartialMatch(plain.substr(at), kAfterColon));
  };
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char c = plain[at];
    safe += isBrokenAt(at) ? "&#8203;" : "";
    if (std::string_view("\\`*_[]<>|~&$#!").find(c) != std::string_view::npos) {
      safe += '\\';
    }
    safe += c;
  }
  return shown.size() < text.size() ? safe + "…" : safe;
}

std::string markdownRows(const DiffAnswer& answer) {
  const std::string each = answer.per == "request" ? " a request" : "";
  std::string text = fmt::format(
      "\n| | {} | Base{} | New{} | Change | 95% interval | Of the base |\n"
      "| --- | --- | ---: | ---: | ---: | ---: | ---: |\n",
      answer.by == "route" ? "Route" : "Function", each, each);
  for (const auto& row : answer.rows) {
    std::string name = asMarkdown(row.name);
    for (const auto& detail :
         {row.service, row.name == row.file ? "" : location(row.file, row.line), remarkOn(row)}) {
      name += detail.empty() ? "" : "<br><sub>" + asMarkdown(detail) + "</sub>";
    }
    const auto verdict = verdictInWords(row, answer.unit);
    const bool isBad = row.verdict == "slower" || row.verdict == "failing";
    text += fmt::format("| {} | {} | {} | {} |", isBad ? "**" + verdict + "**" : verdict, name,
                        formatAmount(row.baseSeconds, answer.unit),
                        formatAmount(row.newSeconds, answer.unit));
    text += row.verdict == "added" || row.verdict == "removed"
                ? " | | |\n"
                : fmt::format(" {} | {} to {} | {:+.1f}% |\n",
                              signedAmount(row.changeSeconds, answer.unit),
                              signedAmount(row.lowSeconds, answer.unit),
                              signedAmount(row.highSeconds, answer.unit), 100 * row.share);
  }
  return text;
}

}  // namespace

std::string signedAmount(double amount, const std::string& unit) {
  return (amount < 0 ? "-" : amount > 0 ? "+" : "") + formatAmount(std::abs(amount), unit);
}

std::string remarkOn(const DiffRow& row) {
  std::string text = row.over ? "over the limit" : "";
  const auto add = [&](const std::string& more) { text += (text.empty() ? "" : ", ") + more; };
  if (!row.inside.empty() && row.verdict != "noise") {
    add("in " + row.inside);
  }
  if (!row.baseName.empty() && row.baseName != row.name) {
    add("was " + row.baseName);
  }
  return text;
}

std::string verdictInWords(const DiffRow& row, const std::string& unit) {
  if (unit == "bytes" && (row.verdict == "slower" || row.verdict == "faster")) {
    return row.verdict == "slower" ? "more" : "less";
  }
  return row.verdict;
}

std::string toMarkdown(const DiffAnswer& answer) {
  constexpr std::size_t kSentenceBytes = 500;
  const auto sentence = [](const std::string& text) { return asMarkdown(text, kSentenceBytes); };
  std::string text = "### hotframe: " + (answer.gate.empty() ? "comparison" : answer.gate) + "\n";
  if (!answer.gateReason.empty()) {
    text += "\n**Reason:** " + sentence(answer.gateReason) + ".\n";
  }
  text += answer.headlines.empty() ? "" : "\n";
  for (const auto& headline : answer.headlines) {
    text += "- " + sentence(headline.text) + "\n";
  }
  if (!answer.rows.empty()) {
    text += markdownRows(answer);
  } else if (answer.base.comparedSeconds > 0) {
    text += fmt::format("\nNo {} has changed by more than noise.\n", answer.by);
  }
  auto remarks = answer.remarks;
  if (answer.changeCount > answer.rows.size()) {
    remarks.push_back(counted(answer.changeCount - answer.rows.size(), "more change") +
                      " not shown.");
  }
  if (!answer.note.empty()) {
    remarks.push_back("Note: " + answer.note + ".");
  }
  if (answer.partial) {
    remarks.emplace_back("A part of the data could not be read.");
  }
  for (const auto& remark : remarks) {
    text += "\n" + sentence(remark) + "\n";
  }
  return text;
}

}  // namespace hotframe
