// Folded stacks: function names, root first, joined by ";", then the weight. One line for each
// distinct stack of a piece, sorted.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/formats/writers.h"
#include "daemon/profile/projections/cut_tree.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

std::string foldedName(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == ';' || c == '\n' || c == '\r'; }, '_');
  return name.empty() ? "[unknown]" : printable(name);
}

// Microseconds, or another unit with the decimals that it needs.
std::string foldedCount(Amount weight, const Unit& unit) {
  const auto count = weight.exact();
  const auto one = unit.perOne / (unit.isTime() ? 1'000'000 : 1);
  if (unit.isTime() || !unit.measure.empty() || count % one == 0) {
    return fmt::format("{}", (count + one / 2) / one);
  }
  auto text = fmt::format("{}.{:03}", count / one, count % one);
  return text.erase(text.find_last_not_of('0') + 1);
}

class FoldedWriter final : public PieceWriter {
 public:
  FoldedWriter(Unit unit, ByteSink sink) : unit_(std::move(unit)), sink_(std::move(sink)) {}

  void add(const Profile& piece) override;
  void finish() override { sink_(text_); }

 private:
  Unit unit_;
  ByteSink sink_;
  std::string text_;
};

void FoldedWriter::add(const Profile& piece) {
  const auto& functions = piece.dictionary.functions;
  std::vector<std::string> spelled;
  for (std::uint32_t i = 0; i < functions.size(); ++i) {
    spelled.push_back(foldedName(functions[FunctionId{i}].name));
  }
  auto names = spelled;
  std::sort(names.begin(), names.end());
  std::vector<std::uint32_t> rankOf;
  rankOf.reserve(spelled.size());
  for (const auto& name : spelled) {
    rankOf.push_back(static_cast<std::uint32_t>(std::lower_bound(names.begin(), names.end(), name) -
                                                names.begin()));
  }

  std::string stack;  // with a ";" before each name
  wholeTreeOf(piece, rankOf)
      .walk(
          [&](const CallTree::Node& node) {
            stack.append(";").append(names[node.function]);
            if (const auto count = foldedCount(node.self, unit_); count != "0") {
              text_.append(stack, 1).append(" ").append(count).append("\n");
            }
            limitExport(stack.size());
            if (text_.size() >= kSinkBytes) {
              sink_(text_);
              text_.clear();
            }
            return true;
          },
          [&](const CallTree::Node& node) {
            stack.resize(stack.size() - names[node.function].size() - 1);
          });
}

}  // namespace

std::unique_ptr<PieceWriter> foldedWriter(const Excerpt& whole, ByteSink sink) {
  return std::make_unique<FoldedWriter>(whole.unit, std::move(sink));
}

}  // namespace hotframe
