#include "daemon/ingest/session/sent_stacks.h"

#include "daemon/ingest/session/wire_checks.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

// Thousands of connections keep these for hours, so they grow in small steps.
void reserveMore(auto& entries, std::size_t more) {
  constexpr std::size_t kStep = 1024;
  if (entries.size() + more > entries.capacity()) {
    entries.reserve(entries.size() + more + std::min(entries.size(), kStep));
  }
}

}  // namespace

void SentStacks::addFunctions(const wire::Batch& batch, Interner& interner) {
  requireTextWithin(wire::kMaxDictionaryBytes);
  if (batch.reset_dictionaries()) {
    functions_.resize(1);
    textBytes_ = 0;
  }
  requireAtMost(functions_.size() - 1 + batch.functions_size(), wire::kMaxFunctions, "functions");
  reserveMore(functions_, batch.functions_size());
  Function function;
  for (const auto& in : batch.functions()) {
    checkEntry(in.model(), functions_, "function", 0);
    readFunction(in, interner.dictionary().functions[functions_[in.model()]], function);
    // Before each one, since a few bytes can stand for long names.
    countText(in.ByteSizeLong() + in.shared_name() + in.shared_file() + in.shared_class());
    functions_.push_back(interner.intern(function));
  }
}

void SentStacks::countText(std::size_t bytes) {
  textBytes_ += bytes;
  // The batch that passes the limit is the last to be taken.
  requireTextWithin(wire::kMaxDictionaryBytes + wire::kMaxMessageBytes);
}

void SentStacks::requireTextWithin(std::size_t limit) const {
  if (textBytes_ > limit) {
    throw ProtocolError("names and stacks take too much memory", &Counters::overLimit);
  }
}

inline void SentStacks::addNode(std::uint32_t parent, std::uint32_t function, std::uint32_t line,
                                Interner& interner) {
  checkEntry(parent, stacks_, "stack node", 0);
  checkEntry(function, functions_, "function");
  requireAtMost(depths_[parent] + 1, wire::kMaxStackDepth, "frames in a stack");
  depths_.push_back(static_cast<std::uint16_t>(depths_[parent] + 1));
  stacks_.push_back(interner.intern(Frame{stacks_[parent], functions_[function], line}));
}

void SentStacks::addNodes(const wire::Batch& batch, Interner& interner) {
  if (batch.reset_dictionaries() || batch.reset_nodes()) {
    stacks_ = std::vector{StackId{}};
    depths_ = std::vector<std::uint16_t>{0};
  }
  const std::size_t most =
      std::min<std::size_t>(batch.nodes_size() / 3 + batch.branches_size() / 2, wire::kMaxNodes);
  reserveMore(stacks_, most);
  reserveMore(depths_, most);

  require(batch.nodes_size() % 3 == 0, "the stack nodes are not triples");
  requireAtMost(stacks_.size() - 1 + batch.nodes_size() / 3, wire::kMaxNodes, "stack nodes");
  for (int i = 0; i < batch.nodes_size(); i += 3) {
    addNode(batch.nodes(i), batch.nodes(i + 1), batch.nodes(i + 2), interner);
  }

  for (std::span rest(batch.branches().data(), batch.branches_size()); !rest.empty();) {
    require(rest.size() >= 2 && rest[1] < rest.size() / 2, "a branch is cut off");
    const std::size_t count = rest[1];
    requireAtMost(stacks_.size() - 1 + count, wire::kMaxNodes, "stack nodes");
    // This connection's table has gone cold since its last batch, so the misses should overlap.
    for (std::size_t i = 1; i <= count; ++i) {
      __builtin_prefetch(&functions_[std::min<std::size_t>(rest[2 * i], functions_.size() - 1)]);
    }
    std::uint32_t parent = rest[0];
    for (std::size_t i = 1; i <= count; ++i) {
      addNode(parent, rest[2 * i], rest[2 * i + 1], interner);
      parent = static_cast<std::uint32_t>(stacks_.size() - 1);
    }
    rest = rest.subspan(2 + 2 * count);
  }
}

void SentStacks::rewrite(Importer& importer) {
  if (!importer.changesOnlyStacks()) {
    for (FunctionId& function : functions_) {
      function = importer(function);
    }
  }
  for (StackId& stack : stacks_) {
    stack = importer(stack);
  }
}

}  // namespace hotframe
