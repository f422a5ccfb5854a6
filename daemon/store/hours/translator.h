// Carries a segment's ids over to the hour's names, and its stacks to tables of their own.
#pragma once

#include "daemon/profile/interner.h"

namespace hotframe {

class Translator {
 public:
  Translator(const Dictionary& from, Interner& names)
      : from_(from),
        names_(names),
        imported_(from, names),
        functions_(from.functions.size()),
        stacks_(from.stacks.size()) {}

  ContextId operator()(ContextId id) { return imported_(id); }
  OpcodeId operator()(OpcodeId id) { return imported_(id); }

  // Changes the samples' or steps' stacks to those of the result, which has no others. The names
  // must not grow beyond `maxNameBytes`.
  Stacks extractStacks(auto& records, std::size_t maxNameBytes) {
    Stacks stacks;
    std::vector<StackId> copied;
    for (auto& record : records) {
      const auto known = copied.size();
      auto at = record.stack;
      for (; at != StackId{} && stacks_[indexOf(at)] == StackId{}; at = from_.stacks[at].caller) {
        copied.push_back(at);
      }
      record.stack = stacks_[indexOf(at)];
      for (auto i = copied.size(); i-- > known;) {
        const auto& frame = from_.stacks[copied[i]];
        record.stack = stacks.add(
            {record.stack, function(frame.function, maxNameBytes), frame.line, frame.tier});
        stacks_[indexOf(copied[i])] = record.stack;
      }
    }
    for (const auto stack : copied) {
      stacks_[indexOf(stack)] = {};
    }
    return stacks;
  }

 private:
  FunctionId function(FunctionId id, std::size_t maxNameBytes) {
    auto& known = functions_[indexOf(id)];
    if (known == FunctionId{}) {
      const auto& function = from_.functions[id];
      known = names_.bytes() < maxNameBytes || names_.find(function) != FunctionId{}
                  ? names_.intern(function)
                  : names_.intern(
                        Function{.name = "[too many functions]", .kind = FunctionKind::kMarker});
    }
    return known;
  }

  const Dictionary& from_;
  Interner& names_;
  Importer imported_;
  std::vector<FunctionId> functions_;
  std::vector<StackId> stacks_;
};

}  // namespace hotframe
