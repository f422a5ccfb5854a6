#include "daemon/clickhouse/name_writer.h"

#include "daemon/profile/projections/totals.h"

namespace hotframe::clickhouse {

void StoredNames::useDay(Epoch day) {
  if (day != day_) {
    *this = {};
    day_ = day;
  }
}

bool StoredNames::add(const ContentId& id) {
  // What a table of 17 MB holds.
  constexpr std::size_t kGeneration = 900'000;
  if (recent_.size() == kGeneration) {
    earlier_ = std::exchange(recent_, {});
  }
  return recent_.insert(id).second && !earlier_.contains(id);
}

NameWriter::NameWriter(Server& server, Epoch epoch, StoredNames& stored)
    : day_(epoch / kEpochsInDay),
      stored_(stored),
      functions_(server, "functions"),
      stacks_(server, "stacks"),
      contexts_(server, "contexts") {
  stored_.useDay(day_);
}

void NameWriter::use(const Dictionary& dictionary) {
  dictionary_ = &dictionary;
  functionIds_.assign(dictionary.functions.size(), {});
  for (std::uint32_t i = 1; i < functionIds_.size(); ++i) {
    const auto& function = dictionary.functions[FunctionId{i}];
    functionIds_[i] = idOf(function);
    if (stored_.add(functionIds_[i])) {
      functions_.add(day_, functionIds_[i], function.name, function.file, function.className,
                     function.firstLine, function.kind);
    }
  }
  stackIds_.assign(dictionary.stacks.size(), {});
  for (std::uint32_t i = 1; i < stackIds_.size(); ++i) {
    const auto& frame = dictionary.stacks[StackId{i}];
    stackIds_[i] = idOf(frame, stackIds_[indexOf(frame.caller)], (*this)(frame.function));
  }
  outermost_ = outermostCalls(dictionary.stacks, namesakesOf(dictionary.functions));
  met_.assign(stackIds_.size(), false);
  met_[0] = true;
}

const ContentId& NameWriter::operator()(StackId stack) {
  const auto& id = stackIds_[indexOf(stack)];
  if (!met_[indexOf(stack)] && stored_.add(id)) {
    addStack(stack);
  }
  met_[indexOf(stack)] = true;
  return id;
}

void NameWriter::addStack(StackId stack) {
  const auto path = dictionary_->path(stack);
  const auto column = [&](auto valueOf) {
    std::vector<decltype(valueOf(stack))> values(path.size());
    std::transform(path.begin(), path.end(), values.begin(), valueOf);
    return values;
  };
  const auto& frames = dictionary_->stacks;
  stacks_.add(day_, stackIds_[indexOf(stack)],
              column([&](StackId at) { return (*this)(frames[at].function); }),
              column([&](StackId at) { return frames[at].line; }),
              column([&](StackId at) { return frames[at].tier; }),
              column([&](StackId at) { return dictionary_->leaf(at).kind; }),
              column([&](StackId at) { return static_cast<std::uint8_t>(isOutermost(at)); }));
}

ContentId NameWriter::operator()(const Context& context) {
  const auto id = idOf(context);
  if (stored_.add(id)) {
    std::vector<std::string_view> keys;
    std::vector<std::string_view> values;
    for (const auto& [key, value] : context.labels) {
      keys.emplace_back(key);
      values.emplace_back(value);
    }
    contexts_.add(day_, id, context.service, context.route, keys, values);
  }
  return id;
}

void NameWriter::flush() {
  functions_.flush();
  stacks_.flush();
  contexts_.flush();
}

}  // namespace hotframe::clickhouse
