// The projection by function, line, file or class, and by the calls that lines make.
#pragma once

#include "daemon/profile/projections/projection.h"

namespace hotframe {

class CodeSums final : public Projection {
 public:
  // But by function, a built-in function's weight is that of the place that called it. A file's or
  // a class's rows name one of its functions. Only kCall has rows of calls beside those of lines.
  enum class By : std::uint8_t { kFunction, kFile, kClass, kLine, kCall };

  // With `only`, it has just the rows in which a function of that identity calls or is called.
  explicit CodeSums(By by, const Function* only = nullptr);
  ~CodeSums() override;

  // In the order of their keys, and only after the last walk. Functions of one identity count as
  // one under recursion, so their rows can be added up.
  const std::vector<CodeRow>& rows() const;
  bool isOnly(FunctionId function) const { return siteOf(function).identity == only_; }

  std::unique_ptr<Walk> begin(std::vector<Site> sites, std::size_t frames) override;
  Needs needs() const override;
  std::size_t bytes() const override;
  Summary summary() const override;
  void addRows(std::span<const CodeRow> rows) override;

 private:
  class CodeWalk;
  struct State;

  void widen(Site& site);

  By by_;
  FunctionId only_{};
  std::unique_ptr<State> state_;
};

}  // namespace hotframe
